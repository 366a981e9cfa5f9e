/** What every platform's stand-in offers, so that one suite runs on all of them. */

export type User = "ana" | "ben" | "otherBot";
export type Emoji = "yes" | "no" | "up" | "down" | "upWithSkinTone" | "party" | "all" | "resume";

export interface Thread {
  id: string;
  channel: string;
}

export interface Attached {
  name: string;
  bytes: Uint8Array;
  mediaType?: string;
}

export interface Where {
  thread?: Thread;
  /** `direct` is the user's DM with the bot. Only Ana is in `private`. */
  channel?: "general" | "other" | "private" | "direct";
  files?: Attached[];
  /** An earlier time at which it was written. Write a channel's messages in order. */
  at?: number;
}

export interface Sent {
  id: string;
  /** The conversation that the message is in, or would start. */
  thread: Thread;
}

export interface Reply {
  id: string;
  /** The platform's markup, with its escaping of &, < and > undone. */
  text: string;
  /** Every text that it has had, the present one last. */
  versions: string[];
  files: { name: string; bytes: Buffer }[];
  /** Who the platform would notify: user ids, role ids, `everyone`. */
  pings: string[];
  /** Undefined on a platform that has no silent messages. */
  silent: boolean | undefined;
  deleted: boolean;
  /** The labels of its buttons. */
  buttons: string[];
  /** The words of each cell of the table that the platform draws with it. */
  table?: string[][];
}

export interface Fault {
  /** `any` is every API call. */
  on: "post" | "edit" | "delete" | "react" | "openThread" | "upload" | "read" | "download" | "any";
  /** `lostReply` does the work and then drops the connection; `reset` drops it first; `hang` does the work and never answers. */
  kind: "429" | "500" | "reset" | "lostReply" | "hang" | "slow" | "forbidden";
  times?: number;
  /** For `429`, the wait that it asks for. For `slow`, the delay. */
  ms?: number;
  /** For `forbidden` on Slack, the error code. */
  code?: string;
}

export interface ChatStandIn {
  name: "discord" | "slack";
  /** The settings that point the bot at it. */
  env: Record<string, string>;
  /** What the real platform would refuse, or what would harm people: an over-long message, an unfurl, a mass ping. */
  violations: string[];
  connected(): boolean;
  /** The id of the one server or workspace. */
  server: string;
  idOf(user: User): string;
  /** The id of a role or user group named "reviewers", which only Ben holds. */
  reviewersRole: string;
  channelId(name: "general" | "other" | "private"): string;
  say(user: User, text: string, where?: Where): Sent;
  mention(user: User, text: string, where?: Where): Sent;
  edit(message: Sent, text: string): void;
  remove(message: Sent): void;
  permalink(message: Sent): string;
  /** The markup that mentions a person. */
  tag(user: User | "bot"): string;
  /** Another bot posts a title, a text and one field, none of them in the message's own text. */
  alert(title: string, text: string, where?: Where): Sent;
  /** From now on, only Ana and the bot can read `other`. */
  closeOther(): void;
  /** Sends the message's events again, marked as a retry where the platform marks them. */
  redeliver(message: Sent): void;
  react(user: User, message: { id: string }, emoji: Emoji): void;
  /** Clicks a button, and if that opens a form, sends it with `words`. Returns a reader of the private reply. */
  press(user: User, reply: Reply, label: string, words?: string): Promise<() => string>;
  /** The same for an entry of a message's menu. */
  menu(user: User, message: Sent, entry: string, words?: string): Promise<() => string>;
  /** The bot's own reactions on a message, by the names of `Reaction`. */
  reactionsOn(message: { id: string }): string[];
  /** The bot's messages in a thread, oldest first. Deleted ones are left out unless asked for. */
  replies(thread: Thread, options?: { deleted?: boolean }): Reply[];
  /** The bot's messages in a channel, outside any thread, each with the thread that opens on it. */
  channelPosts(name: "general" | "other" | "private"): (Reply & { thread: Thread })[];
  /** Text and file contents of the bot's answers to in-thread commands that only this user can see. */
  whispers(user: User): string[];
  /** How often the bot has shown that it is working in the thread. */
  workingSignals(thread: Thread): number;
  /** Uses `/agent NAME ARGUMENT` (on Slack, a thread is given as a link). Returns a reader of the private reply and its files. */
  command(user: User, name: string, argument?: string, where?: Where): Promise<() => string>;
  inject(fault: Fault): void;
  /** Cuts the socket. Until the bot connects again, events are lost. */
  disconnect(): void;
  /** The socket stays open, but carries no more events and answers no heartbeat. */
  silence(): void;
  /** Deletes the thread, or locks it against the bot. */
  shut(thread: Thread, how: "deleted" | "locked"): void;
  /** The bot's messages in the user's DM, outside any thread. */
  directPosts(user: User): Reply[];
  /** Takes the "reviewers" role away from Ben. */
  dropReviewer(): void;
  /** From now on the user is in no server of the bot's, or belongs to another organisation. */
  makeOutsider(user: User): void;
  close(): void;
}

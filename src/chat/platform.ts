import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../core/errors.ts";
import type { Attachment, ChatLocation, Person, Place } from "../core/thread/place.ts";
import type { OpenHistory } from "./history.ts";
import type { TableView, View } from "./views.ts";

/** Names one message on its platform with no further context, such as `channel:message`. */
export type MessageId = string;

/** 👀 ✅ ❌ 👍 👎 ⏩ ▶️, whatever a platform calls them and in any skin tone. */
export type Reaction = "seen" | "yes" | "no" | "up" | "down" | "all" | "resume";

/** A button does what its reaction does. Stop has no reaction. */
export type Choice = Reaction | "stop";

export function choiceNamed(id: string): Choice | undefined {
  return (["yes", "no", "all", "up", "down", "resume", "stop"] as const).find((choice) => choice === id);
}

export interface Button {
  choice: Choice;
  label: string;
  style?: "primary" | "danger";
}

/** What the forms say. Their inputs take this many characters. */
export const FORMS = {
  down: { title: "Dispute this finding", label: "What is wrong with it?", most: 1000 },
  ask: { title: "Ask Threadwright", label: "Your question about this message", most: 2000 },
};

/** The entries of a message's menu, and what each asks when no form has given a question. */
export const MENU = {
  ask: { name: "Ask Threadwright", request: "Explain this message." },
  check: { name: "Check this claim", request: "Check this claim against sources, and say whether it holds." },
};

export interface FileData {
  name: string;
  bytes: Uint8Array;
}

export function newTag(): string {
  return randomBytes(12).toString("hex");
}

export interface Post {
  /** One piece from `layout`. */
  text: string;
  /** What the text was made from, for a platform that draws its own. */
  view: View;
  /** At most 25 characters, and the same on every try of one post. */
  tag: string;
  /** Notify nobody, where the platform allows that. */
  silent: boolean;
  /** The id of the one person to ping. Nothing in `text` may ping or unfurl. */
  mention?: string;
  files?: FileData[];
  /** An edit replaces them. A platform that cannot take clicks leaves them out. */
  buttons?: Button[];
  /** It follows the text. Only a platform that `drawsTables` is given one. */
  table?: TableView;
  /** An earlier try at this time may have arrived: look in the thread before sending. */
  triedAt?: number;
}

export interface Alert {
  person: string;
  /** Their message that is waiting for an answer. */
  request: MessageId;
  markdown: string;
}

/** A place, with the name for its thread in case that is still to be created. */
export interface Destination extends Place {
  title: string;
}

/** Outbound calls are tried once and reject with a PlatformError. Delivery owns the retries. */
export interface Platform {
  readonly name: string;
  /** Resolves once connected. Rejects with a UserError that names the fix. */
  start(inbox: Inbox): Promise<void>;
  stop(): Promise<void>;
  /** Standard Markdown in the platform's own markup, as pieces that each fit one message beside a mention. */
  layout(markdown: string): string[];
  /** Creates the platform's thread first, when it does not exist yet. */
  post(to: Destination, post: Post): Promise<MessageId>;
  /** Keeps the message's files. */
  edit(id: MessageId, post: Post): Promise<void>;
  delete(id: MessageId): Promise<void>;
  /** A reaction that is already there is no error. */
  react(id: MessageId, reaction: Reaction): Promise<void>;
  /** Called every few seconds while the bot works, and once with false afterwards. */
  showWorking(to: Destination, working: boolean): Promise<void>;
  /** A user's or role's name as plain text, or the id itself when the platform does not know it. */
  nameOf(id: string, place: Place): Promise<string>;
  /** Reaches a person whose thread the bot cannot write to, by the best way that is left. */
  alert?(to: Place, alert: Alert): Promise<void>;
  /** The person as they are now. Gives nothing if the place is gone or closed to them, and rejects if that is unknown. */
  memberIn?(place: Place, person: string): Promise<Member | undefined>;
  /** Stops at 25 MB, whatever size was declared. */
  download?(attachment: Attachment, signal: AbortSignal): Promise<Uint8Array>;
  /** What one message can carry: the bytes of all its files together, and how many. */
  readonly fileLimits?: { bytes: number; count: number };
  /** The largest table that one message can carry. */
  readonly drawsTables?: { rows: number; columns: number; characters: number };
  /** Whether events can arrive now. A socket that has gone silent counts until that is noticed. */
  connected?(): boolean;
  readonly missed?: MissedEvents;
  /** Works without `start`, as in a cluster's worker. */
  readonly history?: OpenHistory;
}

export type { ChatLocation };

/** One reading of what was missed. */
export interface Scan {
  since: number;
  /** Each request goes through this, which paces it and waits out a rate limit. */
  call<Result>(request: () => Promise<Result>): Promise<Result>;
}

/** Reactions that are read afterwards have no times. The first decision wins, so the cautious ones go first. */
export const DENIALS_FIRST: Reaction[] = ["no", "down", "yes", "up", "all", "resume"];

/** How a started platform hands its inbox what happened while it was not listening. */
export interface MissedEvents {
  /** Grows whenever events may have been lost: at a new connection, or when one could not be handled. */
  gaps(): number;
  /** The pause between requests, once a scan has made many. */
  readonly pauseMs: number;
  /** Where there may be something new, channels before their threads. `known` are the bot's recent conversations. */
  places(scan: Scan, known: ChatLocation[]): Promise<ChatLocation[]>;
  /** Where the platform does not list the bot's DMs: the id of the one with this person. */
  directChannelOf?(scan: Scan, person: string): Promise<string>;
  /** Passes the messages on, oldest first, and returns the threads to read next. */
  passMessages(scan: Scan, location: ChatLocation): Promise<ChatLocation[]>;
  passReactions(scan: Scan, location: ChatLocation, message: MessageId): Promise<void>;
}

export class PlatformError extends UserError {
  /** `temporary`: try again. `missing`: that message is gone. `closed`: the bot cannot write there. `rejected`: not this content. */
  readonly kind: "temporary" | "missing" | "closed" | "rejected";
  readonly retryAfterMs: number | undefined;

  constructor(kind: PlatformError["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** The thread was deleted, so there is no point in trying again. */
export class ThreadGoneError extends PlatformError {
  constructor() {
    super("closed", "The thread was deleted.");
  }
}

export function isFailure(error: unknown, ...kinds: PlatformError["kind"][]): error is PlatformError {
  return error instanceof PlatformError && kinds.includes(error.kind);
}

/** Tries again after a temporary failure. It is for calls that are safe to repeat and have no delivery queue behind them. */
export async function withRetries<Result>(call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (const pauseMs of [100, 1000, 3000]) {
    try {
      return await call();
    } catch (error) {
      if (!isFailure(error, "temporary") || (error.retryAfterMs ?? 0) > 10_000) throw error;
      await sleep(error.retryAfterMs ?? pauseMs, undefined, { signal });
    }
  }
  return call();
}

export interface Member extends Person {
  /** Ids of the roles or user groups that the person holds. */
  roles: string[];
}

export function allowsServer(allowed: string[], server: string): boolean {
  return allowed.length === 0 || allowed.includes(server);
}

export const NO_DIRECT = "I am not enabled for you in direct messages. Ask in a channel, or ask the bot's operator.";

/** Markdown for the caller alone, with a file where that would be long. */
export interface CommandReply {
  text: string;
  files?: FileData[];
}

/** A message from a person or another bot. Platforms pass on no system messages, and none of the bot's own. */
export interface Said {
  id: MessageId;
  author: Member;
  /** Plain text as typed: the bot's own mention removed, other mentions as names. */
  text: string;
  /** A message may have files and no text. */
  attachments?: Attachment[];
  fromBot?: boolean;
}

export interface Incoming extends Said {
  /** For a message outside any thread, the thread that would open on it. */
  place: Place;
  /** The message that it replies to, unless that is the bot's own. */
  quoted?(): Promise<Said | undefined>;
  /** It mentions the bot or its role, replies to the bot, or is in a DM. */
  toBot: boolean;
  /** What was written earlier in this thread, its first message included, oldest first and at most the last 100. */
  earlier(): Promise<Said[]>;
  /** Answers the author, privately where the platform can. */
  respond(reply: CommandReply): Promise<void>;
}

export interface IncomingReaction {
  message: MessageId;
  by: Member;
  reaction: Choice;
  /** What the person wrote in a dispute's form. */
  reason?: string;
  /** A click can be answered privately. */
  tell?(text: string): Promise<void>;
  /** It was read from the message afterwards, so it may be an old one that has already been counted. */
  replayed?: boolean;
}

/** A use of `/agent NAME ARGUMENT`. */
export interface Invocation {
  /** The platform's id for this use, so that a repeated delivery counts once. */
  id: string;
  name: string;
  /** Plain text, without the thread link. */
  argument: string;
  caller: Member;
  /** The caller's channel. It has `thread` when the command was used in one or was given a link to one. */
  place: Place;
  /** The channel itself is the conversation, as in a Discord DM. */
  threadless?: boolean;
  earlier?: Incoming["earlier"];
  /** The message from whose menu it was used. `place` is then the thread on that message, which may have yet to open. */
  about?: Said;
  /** Tells the caller how a slow command is getting on. A platform may leave some of these out. */
  progress?(text: string): Promise<void>;
  /** Posts Markdown in the channel, and returns that message and the id of the thread that would open on it. */
  announce?(markdown: string): Promise<{ id: MessageId; thread: string }>;
  linkTo(place: Place): string;
}

export interface CommandInfo {
  name: string;
  /** At most 100 characters. */
  description: string;
  argument?: { name: string; description: string; required: boolean };
  /** `none`: needs no thread. `new`: starts one when used outside a thread. The others take a thread link. */
  thread: "none" | "new" | "latest" | "certain";
}

/** What a platform hands its events to, in the order they came within a channel. */
export interface Inbox {
  readonly commands: readonly CommandInfo[];
  /** A repeat of the same id is harmless. */
  message(message: Incoming): Promise<void>;
  /** `version` tells one edit of the message from another. */
  edited(message: Incoming, version: string): Promise<void>;
  deleted(message: MessageId): Promise<void>;
  /** Where the platform does not report the messages that go with it. */
  threadDeleted(place: Omit<Place, "server" | "visibility">): Promise<void>;
  reaction(reaction: IncomingReaction): Promise<void>;
  /** Markdown for one person's own page. */
  home?(person: Member, platform: string, linkTo: (place: Place) => string): Promise<string>;
  /** Never rejects: a failure is described in the reply. */
  command(invocation: Invocation): Promise<CommandReply>;
}

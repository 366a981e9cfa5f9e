/** The people, channels and messages of the Slack stand-in, and the events that changes to them cause. */

export const TEAM = "T0TEAM";
export const USERS = { bot: "U0BOT", ana: "U0ANA", ben: "U0BEN", otherBot: "U0RELAY" };
export const NAMES: Record<string, string> = { U0BOT: "Threadwright", U0ANA: "Ana", U0BEN: "Ben", U0RELAY: "Relay" };
export const BOT_IDS: Record<string, string> = { U0BOT: "B0BOT", U0RELAY: "B0RELAY" };
export const CHANNELS = { general: "C0GENERAL", other: "C0OTHER", private: "C0PRIVATE" };
export const REVIEWERS = "S0REVIEWERS";

export const directChannel = (user: string) => `D${user.slice(1)}`;
export const encode = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
export const decode = (text: string) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
export const permalink = (channel: string, ts: string) =>
  `https://example.slack.com/archives/${channel}/p${ts.replace(".", "")}`;

export interface Message {
  channel: string;
  ts: string;
  thread?: string;
  user: string;
  versions: string[];
  files: { name: string; bytes: Buffer; mediaType?: string }[];
  pings: string[];
  metadata?: { event_type: string; event_payload: object };
  reactions: { name: string; user: string }[];
  deleted: boolean;
  /** Its own blocks, and those of its attachments. */
  blocks?: Block[];
  /** More fields of the message, such as `attachments`. */
  fields?: object;
}

export interface Block {
  type: string;
  text?: { text: string; verbatim?: boolean };
  elements?: { action_id: string; text: { text: string } }[];
  rows?: object[][];
}

export type Emit = (event: object, retry?: number) => void;
export type Workspace = ReturnType<typeof createWorkspace>;

export function createWorkspace(emit: Emit, origin: () => string) {
  const messages: Message[] = [];
  const traits: Record<string, object> = {};
  let lastMicros = 0;

  function nextTs(at?: number) {
    lastMicros = Math.max(lastMicros + 1, Date.now() * 1000);
    return String(at ? at * 1000 + (messages.length % 1000) : lastMicros).replace(/\d{6}$/, ".$&");
  }

  function fileOf({ ts, files }: Message, n: number) {
    const { name, bytes, mediaType } = files[n] as Message["files"][number];
    const url_private = `${origin()}/files/${ts}/${n}`;
    return {
      id: `F${ts}-${n}`,
      name,
      title: name,
      size: bytes.length,
      mimetype: mediaType,
      url_private,
      ...traits[name],
    };
  }

  const wire = (message: Message) => ({
    type: "message",
    ts: message.ts,
    thread_ts: message.thread,
    user: message.user,
    bot_id: BOT_IDS[message.user],
    text: message.versions.at(-1) ?? "",
    ...(message.versions.length > 1 && { edited: { user: message.user, ts: `${message.versions.length}.000000` } }),
    ...(message.files.length > 0 && {
      subtype: "file_share",
      files: message.files.map((_, n) =>
        // In a channel that is shared with another organisation, a file is only a stub.
        "is_ext_shared" in (traits[message.channel] ?? {})
          ? { id: fileOf(message, n).id, file_access: "check_file_info" }
          : fileOf(message, n),
      ),
    }),
    ...message.fields,
  });

  const envelope = ({ channel }: Message) => ({
    channel,
    channel_type: channel.startsWith("D") ? "im" : channel === CHANNELS.private ? "group" : "channel",
  });

  /** A mention outside a DM is reported a second time, with no channel type. */
  function emitMention(message: Message, retry?: number) {
    const event = { ...wire(message), type: "app_mention", channel: message.channel };
    if (event.text.includes(`<@${USERS.bot}>`) && !message.channel.startsWith("D")) emit(event, retry);
  }

  function deliver(message: Message, retry?: number) {
    emit({ ...wire(message), ...envelope(message) }, retry);
    emitMention(message, retry);
  }

  return {
    messages,
    violations: [] as string[],
    /** Fields that a test adds to what Slack says of a user or a channel, by id. */
    traits,
    /** The members of the channels that not everyone is in, by id. */
    members: { [CHANNELS.private]: [USERS.bot, USERS.ana] },
    /** The forms that were opened, by trigger, and each person's Home tab. An older manifest has no Home tab. */
    views: { forms: new Map<string, object>(), homes: new Map<string, Block[]>(), hasHome: true },
    reviewers: [USERS.ben],
    fileOf,
    /** What only one person can see: ephemeral messages, and files in their DM. */
    whispers: [] as { user: string; text: string }[],
    /** The error that a post gets, by thread. */
    shut: new Map<string | undefined, string>(),
    statuses: [] as { channel: string; thread: string; status: string }[],
    nextTs,
    wire,
    deliver,
    find: (channel?: string, ts?: string) => messages.find((m) => m.channel === channel && m.ts === ts && !m.deleted),
    add(fields: Pick<Message, "channel" | "user" | "versions"> & Partial<Message>) {
      const message: Message = { ts: nextTs(), files: [], pings: [], reactions: [], deleted: false, ...fields };
      messages.push(message);
      deliver(message);
      return message;
    },
    change(message: Message, text: string) {
      const previous_message = wire(message);
      message.versions.push(text);
      emit({
        type: "message",
        subtype: "message_changed",
        ts: nextTs(),
        message: wire(message),
        previous_message,
        ...envelope(message),
      });
      emitMention(message);
    },
    remove(message: Message) {
      message.deleted = true;
      emit({ type: "message", subtype: "message_deleted", ts: nextTs(), deleted_ts: message.ts, ...envelope(message) });
    },
    react(message: Message, user: string, name: string) {
      message.reactions.push({ name, user });
      const item = { type: "message", channel: message.channel, ts: message.ts };
      emit({ type: "reaction_added", user, reaction: name, item, item_user: message.user, event_ts: nextTs() });
    },
  };
}

/** What the Discord stand-in remembers: one server, its people, channels and messages. */

const id = (n: number) => `2000000000000000${n}`;
const person = (n: number, username: string, global_name: string | null, nick: string | null, roles: string[]) => ({
  user: { id: id(n), username, global_name, discriminator: "0", bot: global_name === null },
  nick,
  roles,
  joined_at: "2026-01-01T00:00:00Z",
  flags: 0,
});

export const GUILD = id(10);
export const ROLES = { bot: id(11), reviewers: id(12), helpers: id(13) };
export const PEOPLE = {
  bot: person(20, "threadwright", null, null, [ROLES.bot, ROLES.helpers]),
  ana: person(21, "ana_1", "Ana", null, []),
  ben: person(22, "ben_2", "Benjamin", "Ben", [ROLES.reviewers]),
  otherBot: person(23, "Relay", null, null, []),
};
export const BOT = PEOPLE.bot.user.id;
export const CHANNELS = { general: id(30), other: id(31), private: id(32), forum: id(33), voice: id(34), most: id(35) };
export const DIRECT = { ana: id(41), ben: id(42), otherBot: id(43) };
export const PERMISSIONS = "309238795328";
export const TYPE = { text: 0, direct: 1, voice: 2, thread: 11, privateThread: 12, forum: 15 };
export const FLAG = { noEmbeds: 4, ephemeral: 64, silent: 4096 };

export type Permission = "AttachFiles" | "CreatePublicThreads" | "SendMessagesInThreads" | "SendMessages" | "Connect";
export type Name = keyof typeof PEOPLE;
export type Upload = { name: string; bytes: Buffer; mediaType?: string };

export interface Channel {
  id: string;
  type: number;
  name?: string;
  guild_id?: string;
  parent_id?: string;
  thread_metadata?: { archived: boolean; locked: boolean };
  [field: string]: unknown;
}

export interface Message {
  id: string;
  channel: string;
  author: Name;
  type: number;
  versions: string[];
  flags: number;
  files: Upload[];
  pings: string[];
  /** Who gave each emoji. */
  reactions: Map<string, Name[]>;
  deleted: boolean;
  nonce?: string;
  buttons?: { label: string; custom_id: string }[];
  replyTo?: string;
  /** The id of the message that this one forwards. */
  forwards?: string;
  /** More fields of the message, such as `embeds`. */
  fields?: object;
}

const mayView = (who: string, type: number) => ({ id: who, type, allow: "1024", deny: "0" });
const mayNotView = (who: string, type: number) => ({ id: who, type, allow: "0", deny: "1024" });
const OVERWRITES: Record<string, object[]> = {
  private: [mayNotView(GUILD, 0), mayView(ROLES.bot, 0), mayView(PEOPLE.ana.user.id, 1)],
  most: [mayNotView(ROLES.reviewers, 0)],
};

export function createGuild(emit: (event: string, data: object) => void, origin: () => string) {
  const channels = new Map<string, Channel>();
  const messages = new Map<string, Message>();
  const threadMembers = new Map<string, string[]>();
  const outsiders = new Set<string>();
  const deletedThreads = new Set<string>();
  /** The permissions that the bot has lost. */
  const revoked = new Set<Permission>();
  const withoutRoles = new Set<string>();
  let count = 0n;

  for (const [name, id] of Object.entries(CHANNELS)) {
    const type = name === "forum" || name === "voice" ? TYPE[name] : TYPE.text;
    channels.set(id, { id, name, type, guild_id: GUILD, permission_overwrites: OVERWRITES[name] ?? [] });
  }
  for (const [name, id] of Object.entries(DIRECT)) {
    channels.set(id, { id, type: TYPE.direct, recipients: [PEOPLE[name as Name].user] });
  }

  const nextId = (at = Date.now()) => String((BigInt(at - 1_420_070_400_000) << 22n) + ++count);
  const roles = [
    { id: GUILD, name: "@everyone", permissions: PERMISSIONS },
    { id: ROLES.bot, name: "threadwright", permissions: PERMISSIONS, managed: true, tags: { bot_id: BOT } },
    { id: ROLES.reviewers, name: "reviewers", permissions: "0" },
    { id: ROLES.helpers, name: "helpers", permissions: "0" },
  ];
  /** The roles of those whose roles a test has changed, by id. */
  const rolesOf = new Map<string, string[]>();

  /** A message as the REST API returns it: with no member, server or nonce. */
  function fetched(message: Message): Record<string, unknown> {
    const content = message.versions.at(-1) ?? "";
    const parent = messages.get(message.replyTo ?? "");
    return {
      id: message.id,
      channel_id: message.channel,
      author: PEOPLE[message.author].user,
      type: message.type,
      content,
      flags: message.flags,
      timestamp: new Date(Number(BigInt(message.id) >> 22n) + 1_420_070_400_000).toISOString(),
      edited_timestamp: message.versions.length > 1 ? new Date(message.versions.length * 1000).toISOString() : null,
      embeds: [],
      thread: message.channel === message.id ? undefined : channels.get(message.id),
      ...message.fields,
      reactions: [...message.reactions].map(([name, by]) => ({
        emoji: { id: null, name },
        count: by.length,
        me: by.includes("bot"),
      })),
      attachments: message.files.map((file, n) => ({
        id: id(50 + n),
        filename: file.name,
        size: file.bytes.length,
        content_type: file.mediaType,
        url: `${origin()}/attachments/${message.id}/${n}`,
      })),
      mention_everyone: /@everyone|@here/.test(content),
      mentions: mentioned(content).map(({ user }) => user),
      mention_roles: Object.values(ROLES).filter((role) => content.includes(`<@&${role}>`)),
      ...(message.forwards && forwardOf(messages.get(message.forwards) as Message)),
      ...(parent && {
        message_reference: { message_id: parent.id, channel_id: parent.channel },
        referenced_message: fetched(parent),
      }),
    };
  }

  function forwardOf(original: Message) {
    const { id: message_id, channel_id, author: _, reactions: __, ...message } = fetched(original);
    return { message_reference: { type: 1, message_id, channel_id }, message_snapshots: [{ message }] };
  }

  const mentioned = (content: string) =>
    Object.values(PEOPLE).filter(({ user }) => new RegExp(`<@!?${user.id}>`).test(content));

  /** The same as the gateway sends it. */
  function dispatch(event: string, message: Message) {
    const { type, guild_id } = channels.get(message.channel) as Channel;
    const { user: _, ...member } = PEOPLE[message.author];
    const mentions = mentioned(message.versions.at(-1) ?? "").map(({ user, ...member }) => ({ ...user, member }));
    const inGuild = guild_id && { guild_id, member, mentions };
    emit(event, { ...fetched(message), nonce: message.nonce, channel_type: type, ...inGuild });
  }

  function add(channel: string, author: Name, content: string, more: Partial<Message> = {}) {
    const blank = { flags: 0, files: [], pings: [], reactions: new Map(), deleted: false };
    const type = more.replyTo ? 19 : 0;
    const message: Message = { id: nextId(), channel, author, type, versions: [content], ...blank, ...more };
    messages.set(message.id, message);
    Object.assign(channels.get(channel) ?? {}, { last_message_id: message.id });
    const state = channels.get(channel)?.thread_metadata;
    if (state) state.archived = false;
    dispatch("MESSAGE_CREATE", message);
    return message;
  }

  function openThread(id: string, parent_id: string, name: string, type = TYPE.thread) {
    const thread_metadata = { archived: false, locked: false, auto_archive_duration: 1440 };
    const thread = { id, parent_id, name, type, guild_id: GUILD, thread_metadata };
    channels.set(id, thread);
    emit("THREAD_CREATE", { ...thread, newly_created: true });
    return thread;
  }

  function react(who: Name, message: Message, name: string) {
    message.reactions.set(name, [...new Set([...(message.reactions.get(name) ?? []), who])]);
    const { guild_id } = channels.get(message.channel) as Channel;
    const ids = { user_id: PEOPLE[who].user.id, channel_id: message.channel, message_id: message.id };
    const inGuild = guild_id && { guild_id, member: PEOPLE[who] };
    emit("MESSAGE_REACTION_ADD", { ...ids, ...inGuild, emoji: { id: null, name }, burst: false, type: 0 });
  }

  /** Archived threads are left out, as on Discord. */
  function snapshot() {
    const all = [...channels.values()].filter((channel) => channel.guild_id);
    return {
      id: GUILD,
      name: "Team",
      unavailable: false,
      owner_id: id(99),
      members: [PEOPLE.bot],
      channels: all.filter((channel) => !channel.thread_metadata),
      threads: all.filter((channel) => channel.thread_metadata?.archived === false),
      roles,
    };
  }

  return {
    channels,
    messages,
    threadMembers,
    outsiders,
    deletedThreads,
    revoked,
    withoutRoles,
    roles,
    rolesOf,
    nextId,
    fetched,
    dispatch,
    add,
    openThread,
    react,
    snapshot,
  };
}

export type Guild = ReturnType<typeof createGuild>;

/** The Discord stand-in's REST routes, with the limits that Discord documents. */

import type { Fault } from "./chat.ts";
import {
  BOT,
  CHANNELS,
  type Channel,
  DIRECT,
  FLAG,
  GUILD,
  type Guild,
  type Message,
  PEOPLE,
  TYPE,
  type Upload,
} from "./discord-guild.ts";

export interface Option {
  name: string;
  description: string;
  required?: boolean;
  options?: Option[];
}

export interface Body extends Partial<Option> {
  content?: string;
  flags?: number;
  nonce?: string;
  enforce_nonce?: boolean;
  allowed_mentions?: { parse?: string[]; users?: string[]; roles?: string[]; replied_user?: boolean };
  message_reference?: { message_id: string };
  attachments?: unknown[];
  archived?: boolean;
  recipient_id?: string;
  data?: Body;
  type?: number;
  custom_id?: string;
  title?: string;
  components?: { components: NonNullable<Message["buttons"]>; label?: string; component?: { custom_id: string } }[];
}

export type Answer = [status: number, value?: unknown];
type Call = { body: Body; files: Upload[]; query: URLSearchParams };
type Handler = (call: Call, ...ids: string[]) => Answer;

export const refusal = (status: number, code: number, message: string): Answer => [status, { code, message }];
const NO_CHANNEL = refusal(404, 10003, "Unknown Channel");
const NO_PERMISSION = refusal(403, 50013, "Missing Permissions");
const MESSAGE_CONTENT = 1 << 19;

function pingsOf({ content = "", allowed_mentions: allowed }: Body) {
  const parse = allowed ? (allowed.parse ?? []) : ["users", "roles", "everyone"];
  const named = [...content.matchAll(/<@([!&]?)(\d+)>/g)].flatMap(([, sign, id = ""]) => {
    const kind = sign === "&" ? "roles" : "users";
    return parse.includes(kind) || allowed?.[kind]?.includes(id) ? [id] : [];
  });
  return parse.includes("everyone") && /@everyone|@here/.test(content) ? [...named, "everyone"] : named;
}

function wellFormed({ name, description, options = [] }: Partial<Option>): boolean {
  const requiredFirst = options.every((option, n) => !option.required || n === 0 || options[n - 1]?.required);
  const distinct = new Set(options.map((option) => option.name)).size === options.length;
  const labelled = /^[-_\p{Ll}\p{N}]{1,32}$/u.test(name ?? "") && /^.{1,100}$/su.test(description ?? "");
  return labelled && requiredFirst && distinct && options.length <= 25 && options.every(wellFormed);
}

export function createApi(guild: Guild, violations: string[]) {
  const nonces = new Map<string, Message>();
  const typing: string[] = [];
  const commands: Option[] = [];
  const menu: string[] = [];
  const application = { id: BOT, name: "Wright", flags: MESSAGE_CONTENT, bot_public: false };
  const servers = [{ id: GUILD, name: "Team" }];
  /** The words that AutoMod blocks. */
  const blocked: string[] = [];
  const interactions = new Map<string, { at: number; acknowledged: boolean; replies: string[]; form?: Body }>();

  function invalid(what: string, code = 50035): Answer {
    violations.push(what);
    return refusal(400, code, what);
  }

  /** Notes what would harm people, and returns the refusal if Discord would give one. */
  function check(body: Body, files: Upload[], flags = body.flags ?? 0): Answer | undefined {
    const content = body.content ?? "";
    if (content.length > 2000) return invalid(`a message of ${content.length} characters`);
    if (!content.trim() && !files.length) return invalid("an empty message", 50006);
    if ((body.nonce?.length ?? 0) > 25) return invalid("a nonce over 25 characters");
    const buttons = body.components?.flatMap((row) => row.components) ?? [];
    if (buttons.length > 5 || buttons.some(({ label, custom_id }) => label.length > 80 || custom_id.length > 100))
      return invalid("buttons over their limits");
    if (files.length > 10) return invalid("more than 10 files");
    if (files.some((file) => file.bytes.length > 10 << 20)) return refusal(413, 40005, "Request entity too large");
    if (blocked.some((word) => content.includes(word))) return refusal(400, 200000, "Blocked by AutoMod");
    if (!content.isWellFormed()) violations.push("a broken character");
    if (/(?<!<)https?:\/\//.test(content) && !(flags & FLAG.noEmbeds)) violations.push("a link that would unfurl");
    const isPerson = (id: string) => Object.values(PEOPLE).some(({ user }) => user.id === id);
    for (const id of pingsOf(body)) if (!isPerson(id)) violations.push(`a ping of ${id}`);
  }

  const onMessage =
    (handle: (call: Call, message: Message, emoji: string) => Answer, writes = true): Handler =>
    (call, channel = "", id = "", emoji = "") => {
      const message = guild.messages.get(id);
      if (!guild.channels.has(channel)) return NO_CHANNEL;
      if (message?.channel !== channel || message.deleted) return refusal(404, 10008, "Unknown Message");
      const archived = guild.channels.get(channel)?.thread_metadata?.archived;
      return writes && archived ? refusal(400, 50083, "Thread is archived") : handle(call, message, emoji);
    };

  const post: Handler = ({ body, files }, id = "") => {
    const channel = guild.channels.get(id);
    if (!channel) return NO_CHANNEL;
    if (channel.type === TYPE.forum) return invalid("a post to a forum itself", 40058);
    if (channel.thread_metadata?.locked) return refusal(403, 160005, "Thread is locked");
    const lacks = guild.revoked.has(channel.thread_metadata ? "SendMessagesInThreads" : "SendMessages");
    if (channel.guild_id && (lacks || (files.length > 0 && guild.revoked.has("AttachFiles")))) return NO_PERMISSION;
    const refused = check(body, files);
    if (refused) return refused;
    const { nonce, flags = 0 } = body;
    const replyTo = body.message_reference?.message_id;
    const repliedTo =
      (body.allowed_mentions?.replied_user ?? !body.allowed_mentions) && guild.messages.get(replyTo ?? "");
    const pings = [...pingsOf(body), ...(repliedTo ? [PEOPLE[repliedTo.author].user.id] : [])];
    const earlier = body.enforce_nonce && nonce ? nonces.get(nonce) : undefined;
    const message =
      earlier ??
      guild.add(id, "bot", body.content?.trim() ?? "", {
        nonce,
        flags,
        files,
        pings,
        replyTo,
        buttons: body.components?.[0]?.components,
      });
    if (nonce) nonces.set(nonce, message);
    return [200, { ...guild.fetched(message), nonce }];
  };

  const edit = onMessage(({ body, files }, message) => {
    if (message.author !== "bot") return refusal(403, 50005, "Cannot edit a message authored by another user");
    const kept = [...(body.attachments ? [] : message.files), ...files];
    const flags = (message.flags & ~FLAG.noEmbeds) | ((body.flags ?? message.flags) & FLAG.noEmbeds);
    const refused = check(body, kept, flags);
    if (refused) return refused;
    Object.assign(message, { flags, files: kept, pings: [...new Set([...message.pings, ...pingsOf(body)])] });
    if (body.components) message.buttons = body.components[0]?.components;
    message.versions.push(body.content?.trim() ?? "");
    guild.dispatch("MESSAGE_UPDATE", message);
    return [200, guild.fetched(message)];
  });

  const openThread = onMessage(({ body: { name = "" } }, message) => {
    if (guild.channels.get(message.channel)?.type !== TYPE.text) return invalid("a thread where none can be", 50024);
    if (guild.revoked.has("CreatePublicThreads")) return NO_PERMISSION;
    if (guild.channels.has(message.id) || guild.deletedThreads.has(message.id))
      return refusal(400, 160004, "A thread has already been created");
    if (!name.trim() || name.length > 100 || !name.isWellFormed()) return invalid(`the thread name "${name}"`);
    if (/@everyone|@here|<@/.test(name)) violations.push("a thread name that looks like a ping");
    return [201, guild.openThread(message.id, message.channel, name)];
  });

  const history: Handler = ({ query }, id = "") => {
    const [after, before, limit] = [query.get("after"), query.get("before"), Number(query.get("limit") ?? 50)];
    if (!guild.channels.has(id)) return NO_CHANNEL;
    if (id === CHANNELS.voice && guild.revoked.has("Connect")) return refusal(403, 50001, "Missing Access");
    if (limit > 100) return invalid("a page of more than 100 messages");
    const found = [...guild.messages.values()]
      .filter((message) => message.channel === id && !message.deleted)
      .filter(({ id }) => (!after || BigInt(id) > BigInt(after)) && (!before || BigInt(id) < BigInt(before)));
    const middle = found.findIndex(({ id }) => id === query.get("around"));
    if (query.has("around"))
      return [
        200,
        found
          .slice(Math.max(middle - (limit >> 1), 0), middle + (limit >> 1) + 1)
          .reverse()
          .map(guild.fetched),
      ];
    return [200, (after ? found.slice(0, limit) : found.slice(-limit)).reverse().map(guild.fetched)];
  };

  const searching = { indexed: true };
  const search: Handler = ({ query }) => {
    const [limit, offset] = [Number(query.get("limit") ?? 25), Number(query.get("offset"))];
    if (limit > 25 || (query.get("content") ?? "").length > 1024) return invalid("a search over its limits");
    if (!searching.indexed) return [202, { message: "Index not yet available.", code: 110000, retry_after: 0 }];
    const words = (query.get("content") ?? "").toLowerCase().split(" ");
    const hits = [...guild.messages.values()].reverse().filter(({ channel, versions, deleted }) => {
      const has = versions
        .at(-1)
        ?.toLowerCase()
        .split(/[^\p{L}\p{N}]+/u);
      return !deleted && guild.channels.get(channel)?.guild_id && words.every((word) => has?.includes(word));
    });
    const messages = hits.slice(offset, offset + limit).map((hit) => [guild.fetched(hit)]);
    return [200, { total_results: hits.length, doing_deep_historical_index: false, messages }];
  };
  const threads = (wanted: (thread: Channel) => unknown): Answer => [
    200,
    { threads: [...guild.channels.values()].filter(wanted), members: [], has_more: false },
  ];

  const acknowledge: Handler = ({ body }, _, token = "") => {
    const use = interactions.get(token);
    if (!use || Date.now() - use.at > 3000) return refusal(404, 10062, "Unknown interaction");
    if (use.acknowledged) return refusal(400, 40060, "Interaction has already been acknowledged");
    if (body.type === 9) use.form = body.data;
    if (use.form && [use.form.title, use.form.components?.[0]?.label].some((text = "") => !text || text.length > 45))
      return invalid("a malformed form");
    if (body.type !== 6 && body.type !== 9 && !((body.data?.flags ?? 0) & FLAG.ephemeral))
      violations.push("a command's reply that everyone can see");
    use.acknowledged = true;
    if (body.data?.content) use.replies.push(body.data.content);
    return [204];
  };

  const answer: Handler = ({ body, files }, _, token = "", original) => {
    const use = interactions.get(token);
    if (!use?.acknowledged) return refusal(404, 10015, "Unknown Webhook");
    if (!original && !((body.flags ?? 0) & FLAG.ephemeral)) violations.push("a follow-up that everyone can see");
    const refused = check(body, files);
    if (refused) return refused;
    use.replies.push(body.content ?? "", ...files.map((file) => file.bytes.toString()));
    return [200, { id: guild.nextId(), channel_id: CHANNELS.general, author: PEOPLE.bot.user, content: body.content }];
  };

  const register: Handler = ({ body }) => {
    if (body.type === 3)
      return body.description ? invalid("a menu entry with a description") : [200, menu.push(body.name ?? "")];
    if (!wellFormed(body)) return invalid("a malformed command definition");
    commands.splice(0, commands.length, ...(body.options ?? []));
    return [200, { ...body, id: guild.nextId(), application_id: BOT }];
  };

  const memberOf = (id?: string) => Object.values(PEOPLE).find(({ user }) => user.id === id);
  const found = (value: unknown, code: number): Answer => (value ? [200, value] : refusal(404, code, "Unknown"));
  const done = (_effect: unknown): Answer => [204];

  const reopen: Handler = ({ body }, id = "") => {
    const state = guild.channels.get(id)?.thread_metadata;
    if (state?.locked) return refusal(403, 160005, "Thread is locked");
    if (state) state.archived = body.archived ?? state.archived;
    return found(guild.channels.get(id), 10003);
  };

  const threadMember: Handler = (_, id = "", user_id = "") =>
    found(guild.threadMembers.get(id)?.includes(user_id) && { id, user_id, flags: 0 }, 10007);

  const member: Handler = (_, server, id = "") => {
    const known = server === GUILD && !guild.outsiders.has(id) && memberOf(id);
    return found(
      known && {
        ...known,
        roles: guild.rolesOf.get(id) ?? known.roles,
        ...(guild.withoutRoles.has(id) && { roles: [] }),
      },
      10007,
    );
  };

  const openDirect: Handler = ({ body }) => {
    const [, id] = Object.entries(DIRECT).find(([name]) => PEOPLE[name as "ana"].user.id === body.recipient_id) ?? [];
    return id ? [200, guild.channels.get(id)] : refusal(400, 50033, "Invalid Recipient(s)");
  };

  const server: Handler = (_, id) => {
    const { channels: _channels, threads: _threads, members: _members, ...rest } = guild.snapshot();
    return found(id === GUILD && rest, 10004);
  };

  const routes: [route: string, kind: Fault["on"], Handler][] = [
    ["GET /attachments/*/*", "download", (_, id = "", n) => found(guild.messages.get(id)?.files[Number(n)]?.bytes, 0)],
    ["GET /users/@me", "read", () => [200, PEOPLE.bot.user]],
    ["GET /users/*", "read", (_, id) => found(memberOf(id)?.user, 10013)],
    ["GET /users/@me/guilds", "any", () => [200, servers]],
    ["POST /users/@me/channels", "any", openDirect],
    ["GET /applications/@me", "any", () => [200, application]],
    ["GET /guilds/*", "read", server],
    ["GET /guilds/*/channels", "read", () => [200, guild.snapshot().channels]],
    ["GET /guilds/*/messages/search", "read", search],
    [
      "GET /guilds/*/threads/active",
      "read",
      () => threads(({ thread_metadata }) => thread_metadata?.archived === false),
    ],
    [
      "GET /channels/*/threads/archived/public",
      "read",
      (_, id) => threads((one) => one.parent_id === id && one.thread_metadata?.archived && one.type === TYPE.thread),
    ],
    ["GET /guilds/*/members/*", "read", member],
    ["GET /channels/*", "read", (_, id = "") => found(guild.channels.get(id), 10003)],
    ["GET /channels/*/thread-members/*", "read", threadMember],
    ["GET /channels/*/messages", "read", history],
    ["GET /channels/*/messages/*", "read", onMessage((_, message) => [200, guild.fetched(message)], false)],
    [
      "GET /channels/*/messages/*/reactions/*",
      "read",
      onMessage((_, on, emoji) => [200, (on.reactions.get(emoji) ?? []).map((who) => PEOPLE[who].user)], false),
    ],
    ["PATCH /channels/*", "any", reopen],
    ["POST /channels/*/typing", "any", (_, id = "") => (guild.channels.has(id) ? done(typing.push(id)) : NO_CHANNEL)],
    ["POST /channels/*/messages", "post", post],
    ["PATCH /channels/*/messages/*", "edit", edit],
    ["DELETE /channels/*/messages/*", "delete", onMessage((_, gone) => done(Object.assign(gone, { deleted: true })))],
    ["POST /channels/*/messages/*/threads", "openThread", openThread],
    [
      "PUT /channels/*/messages/*/reactions/*/@me",
      "react",
      onMessage((_, on, emoji) => done(guild.react("bot", on, emoji))),
    ],
    ["POST /applications/*/commands", "any", register],
    ["POST /interactions/*/*/callback", "any", acknowledge],
    ["PATCH /webhooks/*/*/messages/*", "any", answer],
    ["POST /webhooks/*/*", "any", answer],
  ];
  return { routes, nonces, typing, commands, interactions, application, servers, blocked, searching, menu };
}

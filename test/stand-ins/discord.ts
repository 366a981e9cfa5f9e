import type { ChatStandIn, Reply, Sent, Thread, User, Where } from "./chat.ts";
import type { Body } from "./discord-api.ts";
import { BOT, CHANNELS, DIRECT, FLAG, GUILD, type Message, PEOPLE, PERMISSIONS, ROLES, TYPE } from "./discord-guild.ts";
import { startServer, TOKEN } from "./discord-server.ts";
import { eventually } from "./loopback.ts";

const EMOJI = {
  seen: "👀",
  yes: "✅",
  no: "❌",
  up: "👍",
  down: "👎",
  upWithSkinTone: "👍🏽",
  party: "🎉",
  all: "⏩",
  resume: "▶️",
};

/** `voice` cannot hold threads, and `most` is hidden from one role. `type` is Discord's message type. */
interface DiscordWhere {
  thread?: Thread;
  channel?: Where["channel"] | "voice" | "most";
  replyTo?: { id: string };
  forwards?: { id: string };
  type?: number;
  files?: Where["files"];
  at?: number;
  fields?: object;
}

/** A strict Discord on loopback. In a DM or a voice channel, a `Thread` has the channel's id. */
export async function startDiscord(options: Parameters<typeof startServer>[0] = {}) {
  const { guild, api, emit, ...server } = await startServer(options);
  const shownButtons = new Map<string, { custom_id: string }>();
  const stored = ({ id }: { id: string }) => guild.messages.get(id) as Message;
  const channelOf = (user: User, { thread, channel = "general" }: DiscordWhere) =>
    thread?.id ?? (channel === "direct" ? DIRECT[user] : CHANNELS[channel]);

  function say(user: User, text: string, where: DiscordWhere = {}): Sent {
    const { thread, replyTo, type } = where;
    // Writing under a message that has no thread yet starts one, as a person would.
    if (thread && !guild.channels.has(thread.id)) guild.openThread(thread.id, thread.channel, "A thread");
    const channel = channelOf(user, where);
    const files = (where.files ?? []).map((file) => ({ ...file, bytes: Buffer.from(file.bytes) }));
    const { id } = guild.add(channel, user, text, {
      files,
      replyTo: replyTo?.id,
      forwards: where.forwards?.id,
      fields: where.fields,
      id: guild.nextId(where.at),
      ...(type && { type }),
    });
    const holdsThreads = guild.channels.get(channel)?.type === TYPE.text;
    return { id, thread: thread ?? { id: holdsThreads ? id : channel, channel } };
  }

  function botMessages(channel: string, deleted = false): Reply[] {
    return [...guild.messages.values()]
      .filter((message) => message.channel === channel && message.author === "bot" && (deleted || !message.deleted))
      .map(({ id, versions, files, pings, flags, deleted, buttons = [] }) => {
        for (const button of buttons) shownButtons.set(`${id} ${button.label}`, button);
        const silent = Boolean(flags & FLAG.silent);
        return {
          id,
          text: versions.at(-1) ?? "",
          versions: [...versions],
          files,
          pings,
          silent,
          deleted,
          buttons: buttons.map(({ label }) => label),
        };
      });
  }

  async function command(user: User, name: string, argument = "", where: DiscordWhere & { link?: string } = {}) {
    await eventually("/agent to be registered", () => api.commands.length);
    const declared = api.commands.find((command) => command.name === name);
    if (!declared) throw new Error(`/agent ${name} is not registered`);
    const argumentName = declared.options?.find((option) => option.name !== "thread")?.name;
    const options = [
      ...(argument ? [{ type: 3, name: argumentName, value: argument }] : []),
      ...(where.link ? [{ type: 3, name: "thread", value: where.link }] : []),
    ];
    if (options.some(({ name }) => !declared.options?.some((option) => option.name === name))) {
      throw new Error(`/agent ${name} has no such option`);
    }
    const data = { id: guild.nextId(), type: 1, name: "agent", options: [{ type: 1, name, options }] };
    const use = interact(user, channelOf(user, where), { type: 2, data });
    await eventually(`a reply to /agent ${name}`, () => use.replies.length);
    return () => use.replies.join("\n");
  }

  function interact(user: User, channelId: string, fields: object) {
    const id = guild.nextId();
    api.interactions.set(`token-${id}`, { at: Date.now(), acknowledged: false, replies: [] });
    const channel = guild.channels.get(channelId);
    const member = { ...PEOPLE[user], permissions: PERMISSIONS };
    emit("INTERACTION_CREATE", {
      id,
      token: `token-${id}`,
      application_id: BOT,
      channel,
      channel_id: channel?.id,
      ...(channel?.guild_id ? { guild_id: GUILD, member } : { user: member.user }),
      app_permissions: PERMISSIONS,
      entitlements: [],
      authorizing_integration_owners: {},
      ...fields,
    });
    return api.interactions.get(`token-${id}`) as { acknowledged: boolean; replies: string[]; form?: Body };
  }

  async function click(user: User, { channel }: Message, fields: { message?: object }, value = "") {
    let use = interact(user, channel, fields);
    await eventually("the click's first answer", () => use.acknowledged);
    if (use.form) {
      const component = { type: 4, custom_id: use.form.components?.[0]?.component?.custom_id, value };
      const data = { custom_id: use.form.custom_id, components: [{ type: 18, component }] };
      use = interact(user, channel, { type: 5, data, message: fields.message });
      await eventually("the form's first answer", () => use.acknowledged);
    }
    return () => use.replies.join("\n");
  }

  const common = {
    name: "discord",
    env: { DISCORD_TOKEN: TOKEN, DISCORD_API_URL: `${server.url}/api` },
    violations: server.violations,
    connected: server.connected,
    close: server.close,
    disconnect: server.disconnect,
    silence: server.silence,
    makeOutsider: (user) => void guild.outsiders.add(PEOPLE[user].user.id),
    shut({ id }, how) {
      const thread = guild.channels.get(id);
      if (how === "locked") return void Object.assign(thread?.thread_metadata ?? {}, { archived: true, locked: true });
      guild.channels.delete(id);
      guild.deletedThreads.add(id);
      emit("THREAD_DELETE", { ...thread });
    },
    server: GUILD,
    directPosts: (user) => botMessages(DIRECT[user]),
    dropReviewer: () => void guild.withoutRoles.add(PEOPLE.ben.user.id),
    idOf: (user) => PEOPLE[user].user.id,
    reviewersRole: ROLES.reviewers,
    channelId: (name) => CHANNELS[name],
    say,
    mention: (user: User, text: string, where?: DiscordWhere) => say(user, `<@${BOT}> ${text}`, where),
    edit(message, text) {
      stored(message).versions.push(text);
      guild.dispatch("MESSAGE_UPDATE", stored(message));
    },
    remove(message) {
      const { id, channel } = Object.assign(stored(message), { deleted: true });
      emit("MESSAGE_DELETE", { id, channel_id: channel, guild_id: GUILD });
    },
    permalink: ({ id }) => `https://discord.com/channels/${GUILD}/${stored({ id }).channel}/${id}`,
    tag: (user) => `<@${PEOPLE[user].user.id}>`,
    alert(title, description, where) {
      const embeds = [{ type: "rich", title, description, fields: [{ name: "Env", value: "prod" }] }];
      return say("otherBot", "", { ...where, fields: { embeds } });
    },
    closeOther() {
      const other = guild.channels.get(CHANNELS.other);
      Object.assign(other ?? {}, {
        permission_overwrites: guild.channels.get(CHANNELS.private)?.permission_overwrites,
      });
      emit("CHANNEL_UPDATE", { ...other });
    },
    press(user, reply, label, words) {
      // A client may still show a button that has just been taken away.
      const { custom_id } = shownButtons.get(`${reply.id} ${label}`) as { custom_id: string };
      const fields = { type: 3, message: guild.fetched(stored(reply)), data: { component_type: 2, custom_id } };
      return click(user, stored(reply), fields, words);
    },
    async menu(user, message, name, words) {
      await eventually("the menu to be registered", () => api.menu.includes(name));
      const resolved = { messages: { [message.id]: guild.fetched(stored(message)) } };
      return click(
        user,
        stored(message),
        { type: 2, data: { id: guild.nextId(), type: 3, name, target_id: message.id, resolved } },
        words,
      );
    },
    redeliver: (message) => guild.dispatch("MESSAGE_CREATE", stored(message)),
    react: (user, message, emoji) => guild.react(user, stored(message), EMOJI[emoji]),
    reactionsOn: (message) =>
      [...stored(message).reactions]
        .filter(([, by]) => by.includes("bot"))
        .map(([sign]) => Object.entries(EMOJI).find(([, is]) => is === sign)?.[0] ?? sign),
    replies: (thread, options?) => botMessages(thread.id, options?.deleted),
    channelPosts: (name) =>
      botMessages(CHANNELS[name]).map((post) => ({ ...post, thread: { id: post.id, channel: CHANNELS[name] } })),
    // Only a slash command can be answered privately on Discord.
    whispers: (_user): string[] => [],
    workingSignals: (thread) => api.typing.filter((id) => id === thread.id).length,
    command,
    inject: (fault) => void server.faults.push({ ...fault, times: fault.times ?? 1 }),
  } satisfies ChatStandIn;

  return {
    ...common,
    guild,
    emit,
    searching: api.searching,
    requests: server.requests,
    logins: server.logins,
    application: api.application,
    revoked: guild.revoked,
    blocked: api.blocked,
    loginLimit: server.session_start_limit,
    registered: api.commands,
    threadName: (thread: Thread) => guild.channels.get(thread.id)?.name,
    linkTo: (thread: Thread) => `https://discord.com/channels/${GUILD}/${thread.id}`,
    /** As if Discord's few minutes had passed. */
    forgetNonces: () => api.nonces.clear(),
    archive(thread: Thread, { locked = false } = {}) {
      Object.assign(guild.channels.get(thread.id)?.thread_metadata ?? {}, { archived: true, locked });
    },
    forumPost(user: User, text: string): Sent {
      const { id } = guild.openThread(guild.nextId(), CHANNELS.forum, "A post");
      guild.add(id, user, text, { id });
      return { id, thread: { id, channel: CHANNELS.forum } };
    },
    privateThread(...members: User[]): Thread {
      const { id } = guild.openThread(guild.nextId(), CHANNELS.general, "Between us", TYPE.privateThread);
      guild.threadMembers.set(id, members.map(common.idOf));
      return { id, channel: CHANNELS.general };
    },
  };
}

export type DiscordStandIn = Awaited<ReturnType<typeof startDiscord>>;

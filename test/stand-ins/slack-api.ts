import type { Fault } from "./chat.ts";
import {
  type Block,
  BOT_IDS,
  CHANNELS,
  decode,
  directChannel,
  type Message,
  NAMES,
  REVIEWERS,
  TEAM,
  USERS,
  type Workspace,
} from "./slack-workspace.ts";

export type Args = Record<string, string | undefined>;

interface Method {
  scope?: string;
  fault?: Fault["on"];
  /** The fields of a success, or Slack's error code. */
  run(args: Args): object | string;
}

/** Slack may return fewer items than were asked for. */
const PAGE_SIZE = 15;

function pingsIn({ text = "", link_names, parse }: Args) {
  const pings = [...text.matchAll(/<(?:@|!subteam\^)(\w+)/g)].map((match) => String(match[1]));
  const readsNames = parse === "full" || ["true", "1"].includes(String(link_names));
  const everyone = readsNames ? /(<!|@)(here|channel|everyone)/ : /<!(here|channel|everyone)/;
  return everyone.test(text) ? [...pings, "everyone"] : pings;
}

/** Notes what Slack would refuse or what would harm people, and returns the error code of a refusal. */
export function inspectText({ violations }: Workspace, args: Args, limit: number) {
  if (pingsIn(args).some((id) => !id.startsWith("U"))) violations.push(`a mass ping: ${args.text}`);
  const refusal = !args.text?.trim() ? "no_text" : args.text.length > limit ? "msg_too_long" : undefined;
  if (refusal) violations.push(`${refusal}: ${args.text?.length ?? 0} characters`);
  return refusal;
}

/** The blocks of a post or an edit, or the error code with which Slack would refuse them. */
function blocksIn({ violations }: Workspace, args: Args): Block[] | string {
  const own: Block[] = JSON.parse(args.blocks ?? "[]");
  const all = [...own, ...JSON.parse(args.attachments ?? "[]").flatMap(({ blocks }) => blocks)];
  if (own.length > 0 && own[0].text?.text !== args.text) violations.push("blocks that hide the message's text");
  if (all.some(({ text }) => text && !text.verbatim)) violations.push("a section in which @here would ping");
  const tables = all.filter(({ type }) => type === "table");
  const tooBig = tables.length > 1 || tables.some(({ rows }) => rows.length > 100 || rows[0].length > 20);
  if (
    !tooBig &&
    all.every(({ text }) => !text || text.text.length <= 3000) &&
    !JSON.stringify(all).includes('"text":""')
  )
    return all;
  violations.push("invalid blocks");
  return "invalid_blocks";
}

function hasLiveLink(text = "") {
  return /<https?:/i.test(text) || /https?:\/\//i.test(text.replace(/```[\s\S]*?```|`[^`\n]+`/g, ""));
}

export function createApi(workspace: Workspace, host: () => string, shareMs = 0, pageSize = PAGE_SIZE) {
  const { messages, violations } = workspace;
  const uploads = new Map<string, { name: string; length: number; bytes?: Buffer; shared?: boolean }>();
  const channels = [...Object.values(CHANNELS), ...Object.values(USERS).map(directChannel)];

  const nameOf = (id: string) => Object.entries(CHANNELS).find(([, known]) => known === id)?.[0];
  const inChannel = (run: (args: Args, channel: string) => object | string) => (args: Args) => {
    const channel = args.channel ?? args.channel_id ?? "";
    return channels.includes(channel) ? run(args, channel) : "channel_not_found";
  };
  const onMessage = (run: (args: Args, message: Message) => object | string) =>
    inChannel((args, channel) => {
      const message = workspace.find(channel, args.ts ?? args.timestamp);
      return message ? run(args, message) : "message_not_found";
    });

  /** Slack puts a reply to a deleted message in the channel. */
  const threadFor = ({ thread_ts }: Args) =>
    messages.some(({ ts, deleted }) => ts === thread_ts && deleted) ? undefined : thread_ts;

  function page(all: Message[], args: Args) {
    const inRange = ({ ts }: Message) =>
      Number(ts) > Number(args.oldest ?? 0) && Number(ts) < Number(args.latest ?? Infinity);
    const found = all.filter((message) => !message.deleted && (message.ts === args.ts || inRange(message)));
    const start = Number(args.cursor ?? 0);
    const end = start + Math.min(pageSize, Number(args.limit ?? pageSize));
    const threadOn = ({ ts }: Message) => {
      const latest_reply = messages.findLast((m) => m.thread === ts && !m.deleted)?.ts;
      return latest_reply && { thread_ts: ts, latest_reply };
    };
    const withMetadata = ["true", "1"].includes(String(args.include_all_metadata));
    return {
      messages: found
        .slice(start, end)
        .map((m) => ({ ...workspace.wire(m), ...threadOn(m), metadata: withMetadata ? m.metadata : undefined })),
      has_more: end < found.length,
      response_metadata: { next_cursor: end < found.length ? String(end) : "" },
    };
  }

  const methods: Record<string, Method> = {
    "auth.test": {
      run: () => ({ url: "https://example.slack.com/", team_id: TEAM, user_id: USERS.bot, bot_id: BOT_IDS[USERS.bot] }),
    },
    "apps.connections.open": { run: () => ({ url: `ws://${host()}/socket` }) },
    "users.info": {
      scope: "users:read",
      run: ({ user = "" }) => {
        const profile = { display_name: NAMES[user], real_name: `${NAMES[user]} Example` };
        return NAMES[user]
          ? { user: { id: user, team_id: TEAM, is_bot: user in BOT_IDS, profile, ...workspace.traits[user] } }
          : "user_not_found";
      },
    },
    "users.list": {
      scope: "users:read",
      run() {
        const ids = new Set([...Object.values(USERS), ...Object.values(workspace.members).flat()]);
        return { members: [...ids].map((id) => ({ id, team_id: TEAM, ...workspace.traits[id] })) };
      },
    },
    "usergroups.list": {
      scope: "usergroups:read",
      run: () => ({ usergroups: [{ id: REVIEWERS, name: "reviewers", handle: "reviewers" }] }),
    },
    "usergroups.users.list": {
      scope: "usergroups:read",
      run: ({ usergroup }) => (usergroup === REVIEWERS ? { users: workspace.reviewers } : "no_such_subteam"),
    },
    "conversations.info": {
      scope: "channels:read",
      run: inChannel((_, id) => {
        const name = nameOf(id);
        const kind = name ? { name, is_im: false, is_private: name === "private" } : { is_im: true };
        return { channel: { id, ...kind, ...workspace.traits[id] } };
      }),
    },
    "conversations.members": {
      scope: "channels:read",
      run: inChannel((_, id) => {
        const everyone = id.startsWith("D") ? [USERS.bot, `U${id.slice(1)}`] : Object.values(USERS);
        return { members: workspace.members[id] ?? everyone };
      }),
    },
    "users.conversations": {
      scope: "channels:read",
      fault: "read",
      run({ cursor = "0", types = "public_channel" }) {
        const kindOf = (id: string) =>
          id.startsWith("D") ? "im" : id === CHANNELS.private ? "private_channel" : "public_channel";
        const all = channels
          .filter((id) => types.split(",").includes(kindOf(id)))
          .map((id) => ({ id, name: nameOf(id) }));
        const end = Number(cursor) + 4;
        return {
          channels: all.slice(Number(cursor), end),
          response_metadata: { next_cursor: end < all.length ? String(end) : "" },
        };
      },
    },
    "reactions.get": {
      scope: "reactions:read",
      fault: "read",
      run: onMessage((_, message) => {
        const usersOf = (name: string) =>
          message.reactions.filter((each) => each.name === name).map(({ user }) => user);
        const names = [...new Set(message.reactions.map(({ name }) => name))];
        return {
          message: { ...workspace.wire(message), reactions: names.map((name) => ({ name, users: usersOf(name) })) },
        };
      }),
    },
    "conversations.open": {
      scope: "im:write",
      run: ({ users = "" }) => (NAMES[users] ? { channel: { id: directChannel(users) } } : "user_not_found"),
    },
    "conversations.history": {
      scope: "channels:history",
      fault: "read",
      run: inChannel((args, channel) =>
        page(messages.filter((m) => m.channel === channel && !m.thread).reverse(), args),
      ),
    },
    "conversations.replies": {
      scope: "channels:history",
      fault: "read",
      run: inChannel((args, channel) => {
        const thread = messages.filter((m) => m.channel === channel && (m.thread ?? m.ts) === args.ts && !m.deleted);
        return thread.length > 0 ? page(thread, args) : "thread_not_found";
      }),
    },
    "chat.postMessage": {
      scope: "chat:write",
      fault: "post",
      run: inChannel((args, channel) => {
        // Slack takes more, but splits it into messages whose ids the sender never learns.
        const refusal = workspace.shut.get(args.thread_ts) ?? inspectText(workspace, args, 4000);
        if (refusal) return refusal;
        const unfurls = args.unfurl_links !== "false" || args.unfurl_media !== "false";
        if (unfurls && hasLiveLink(args.text)) violations.push(`a link may unfurl: ${args.text}`);
        const metadata = args.metadata ? JSON.parse(args.metadata) : undefined;
        if (metadata && !(metadata.event_type && metadata.event_payload)) return "invalid_metadata_format";
        const blocks = blocksIn(workspace, args);
        if (typeof blocks === "string") return blocks;
        const content = { versions: [args.text ?? ""], pings: pingsIn(args), metadata, blocks };
        const message = workspace.add({ channel, thread: threadFor(args), user: USERS.bot, ...content });
        return { channel, ts: message.ts, message: workspace.wire(message) };
      }),
    },
    "chat.update": {
      scope: "chat:write",
      fault: "edit",
      run: onMessage((args, message) => {
        const refusal = message.user === USERS.bot ? inspectText(workspace, args, 4000) : "cant_update_message";
        if (refusal) return refusal;
        if (Buffer.byteLength(args.text ?? "") > 4000) {
          violations.push("an edit of more than 4,000 bytes");
          return "msg_too_long";
        }
        if (hasLiveLink(args.text)) violations.push(`a link may unfurl after an edit: ${args.text}`);
        const blocks = blocksIn(workspace, args);
        if (typeof blocks === "string") return blocks;
        message.blocks = blocks;
        message.pings = [...new Set([...message.pings, ...pingsIn(args)])];
        workspace.change(message, args.text ?? "");
        return { channel: message.channel, ts: message.ts };
      }),
    },
    "chat.delete": {
      scope: "chat:write",
      fault: "delete",
      run: onMessage((_, message) => {
        if (message.user !== USERS.bot) return "cant_delete_message";
        workspace.remove(message);
        return {};
      }),
    },
    "chat.postEphemeral": {
      scope: "chat:write",
      run: inChannel((args, channel) => {
        const refusal = inspectText(workspace, args, 4000);
        if (refusal) return refusal;
        const shown = !args.thread_ts || messages.some((m) => m.channel === channel && m.thread === args.thread_ts);
        if (shown) workspace.whispers.push({ user: args.user ?? "", text: decode(args.text ?? "") });
        else violations.push("an ephemeral message went to a thread that does not exist yet");
        return { message_ts: workspace.nextTs() };
      }),
    },
    "views.open": {
      run({ trigger_id = "", view = "" }) {
        if (workspace.views.forms.has(trigger_id)) return "exchanged_trigger_id";
        if (JSON.parse(view).title.text.length > 24) return "invalid_arguments";
        return { view: workspace.views.forms.set(trigger_id, JSON.parse(view)).get(trigger_id) };
      },
    },
    "views.publish": {
      run({ user_id = "", view = "" }) {
        const { blocks } = JSON.parse(view);
        if (blocks.length > 100 || blocks.some(({ text }) => text.text.length > 3000)) return "invalid_arguments";
        return workspace.views.hasHome
          ? { view: workspace.views.homes.set(user_id, blocks).get(user_id) }
          : "not_enabled";
      },
    },
    "assistant.threads.setStatus": {
      scope: "chat:write",
      run: inChannel(({ thread_ts, status = "" }, channel) => {
        if (!thread_ts) return "invalid_thread_ts";
        workspace.statuses.push({ channel, thread: thread_ts, status });
        return {};
      }),
    },
    "reactions.add": {
      scope: "reactions:write",
      fault: "react",
      run: onMessage(({ name = "" }, message) => {
        if (!/^[\w+-]+$/.test(name)) return "invalid_name";
        if (message.reactions.some((r) => r.name === name && r.user === USERS.bot)) return "already_reacted";
        workspace.react(message, USERS.bot, name);
        return {};
      }),
    },
    "files.info": {
      scope: "files:read",
      run({ file: id = "" }) {
        const upload = uploads.get(id);
        if (upload) return { file: { id, shares: upload.shared ? { public: {} } : {} } };
        const all = messages.flatMap((message) => message.files.map((_, n) => workspace.fileOf(message, n)));
        const file = all.find((each) => each.id === id);
        return file ? { file } : "file_not_found";
      },
    },
    "files.delete": {
      scope: "files:write",
      run({ file: id = "" }) {
        const owner = messages.find((message) => message.files.some((_, n) => workspace.fileOf(message, n).id === id));
        if (!owner) return "file_not_found";
        return owner.user === USERS.bot ? {} : "cant_delete_file";
      },
    },
    "files.getUploadURLExternal": {
      scope: "files:write",
      run: ({ filename, length }) => {
        if (!filename || !Number(length)) return "invalid_arguments";
        const id = `F${uploads.size}`;
        uploads.set(id, { name: filename, length: Number(length) });
        return { file_id: id, upload_url: `http://${host()}/upload/${id}` };
      },
    },
    "files.completeUploadExternal": {
      scope: "files:write",
      fault: "upload",
      run: inChannel((args, channel) => {
        const files: Message["files"] = [];
        for (const { id } of JSON.parse(args.files ?? "[]")) {
          const upload = uploads.get(id);
          if (!upload?.bytes || upload.bytes.length !== upload.length) return "file_not_found";
          files.push({ name: upload.name, bytes: upload.bytes });
        }
        function share() {
          const versions = [args.initial_comment ?? ""];
          workspace.add({ channel, thread: threadFor(args), user: USERS.bot, versions, files });
          for (const { id } of JSON.parse(args.files ?? "[]")) Object.assign(uploads.get(id) ?? {}, { shared: true });
        }
        if (shareMs) setTimeout(share, shareMs);
        else share();
        const user = args.thread_ts ? undefined : Object.values(USERS).find((id) => directChannel(id) === channel);
        if (user) workspace.whispers.push(...files.map(({ bytes }) => ({ user, text: bytes.toString() })));
        return { files: JSON.parse(args.files ?? "[]") };
      }),
    },
  };

  return { methods, uploads };
}

import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ChatStandIn, Emoji, Fault, Reply, Sent, User, Where } from "./chat.ts";
import { eventually, listen, sendJson } from "./loopback.ts";
import { type Args, createApi, inspectText } from "./slack-api.ts";
import { APP_TOKEN, httpTransport, socketTransport } from "./slack-transport.ts";
import {
  CHANNELS,
  createWorkspace,
  decode,
  directChannel,
  encode,
  type Message,
  permalink,
  REVIEWERS,
  TEAM,
  USERS,
} from "./slack-workspace.ts";

const BOT_TOKEN = "xoxb-stand-in";
const EMOJI: Record<Emoji, string> = {
  yes: "white_check_mark",
  no: "x",
  up: "+1",
  down: "-1",
  upWithSkinTone: "+1::skin-tone-4",
  party: "tada",
  all: "fast_forward",
  resume: "arrow_forward",
};
const REACTIONS: Record<string, string> = {
  eyes: "seen",
  white_check_mark: "yes",
  x: "no",
  "+1": "up",
  "-1": "down",
  fast_forward: "all",
  arrow_forward: "resume",
};
const manifest = JSON.parse(readFileSync(new URL("../../slack-manifest.json", import.meta.url), "utf8"));

export interface SlackStandIn extends ChatStandIn {
  botId: string;
  /** What the app was granted: the manifest's scopes, until a test deletes one. */
  scopes: Set<string>;
  /** Fields to add to what Slack says of a user or a channel, by id, or of a file, by name. */
  traits: Record<string, object>;
  members: Record<string, string[]>;
  views: ReturnType<typeof createWorkspace>["views"];
  /** Every Web API call so far, failed ones too. */
  calls: { method: string; args: Args }[];
  /** Like `say`, with Slack's own markup left as it is. */
  sayRaw(user: User, markup: string, where?: Where, fields?: object): Sent;
  /** Like `command`, with the whole text after `/agent` as Slack would send it. */
  commandRaw(user: User, markup: string, where?: Where): Promise<() => string>;
  emit(event: object): void;
  socketsOpened(): number;
  /** Drops the connection, or with a reason such as `refresh_requested` asks the bot to. */
  disconnect(reason?: string): void;
}

/**
 * A strict Slack: its Web API, with events over Socket Mode or, with `http`, as signed requests to the bot's PORT.
 * `shareMs` is how long an upload takes to appear in its thread.
 */
export async function startSlack(
  options: { http?: boolean; shareMs?: number; pageSize?: number } = {},
): Promise<SlackStandIn> {
  const scopes = new Set<string>(manifest.oauth_config.scopes.bot);
  const calls: SlackStandIn["calls"] = [];
  const faults: (Fault & { times: number })[] = [];
  const responses: string[][] = [];
  /** A client may still show a button that has just been taken away. */
  const shownButtons = new Map<string, object>();
  let events = 0;

  const workspace = createWorkspace(emit, (): string => server.url);
  const server = await listen(route);
  const { methods, uploads } = createApi(workspace, () => server.host, options.shareMs, options.pageSize);
  const transport = options.http ? await httpTransport() : socketTransport(server.server);

  function emit(event: object, retry?: number) {
    const payload = { type: "event_callback", team_id: TEAM, event_id: `Ev${++events}`, event };
    void transport.send("events_api", payload, retry);
  }

  async function route(request: IncomingMessage, body: Buffer, response: ServerResponse) {
    const [, kind, name = "", index] = (request.url ?? "").split("/");
    if (kind === "api") return serveApi(name, request, Object.fromEntries(new URLSearchParams(String(body))), response);
    if (kind === "respond") return response.writeHead(takeResponse(Number(name), JSON.parse(String(body)))).end();
    if (kind === "files") return serveFile(request, name, Number(index), response);
    if (kind === "signin") return response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>");
    const upload = uploads.get(name);
    if (!upload) return response.writeHead(404).end();
    const headers = { "content-type": request.headers["content-type"] ?? "" };
    const form = await new Response(new Uint8Array(body), { headers }).formData();
    upload.bytes = Buffer.from(await (form.get("body") as Blob).arrayBuffer());
    return response.end("OK");
  }

  function serveFile(request: IncomingMessage, ts: string, index: number, response: ServerResponse) {
    const fault = faults.find(({ on, times }) => times > 0 && on === "download");
    if (fault) fault.times--;
    if (fault?.kind === "429" || fault?.kind === "500") return response.writeHead(Number(fault.kind)).end();
    if (fault?.kind === "reset" || fault?.kind === "lostReply") return response.destroy();
    if (fault?.kind === "hang") return;
    const allowed = request.headers.authorization === `Bearer ${BOT_TOKEN}` && scopes.has("files:read");
    if (!allowed || fault?.kind === "forbidden") return response.writeHead(302, { location: "/signin" }).end();
    const file = workspace.messages.find((message) => message.ts === ts)?.files[index];
    return response.writeHead(file ? 200 : 404, { "content-type": file?.mediaType ?? "text/plain" }).end(file?.bytes);
  }

  function takeResponse(use: number, args: Args) {
    const earlier = responses[use] ?? [];
    if (args.response_type === "in_channel") workspace.violations.push("a command's reply was shown to the channel");
    if (earlier.length === 5) workspace.violations.push("a response_url was used more than five times");
    if (earlier.length === 5 || inspectText(workspace, args, 4000)) return 400;
    earlier.push(decode(args.text ?? ""));
    return 200;
  }

  function call(name: string, token: string | undefined, args: Args) {
    const method = methods[name];
    if (!method) return "unknown_method";
    if (token !== BOT_TOKEN && token !== APP_TOKEN) return token ? "invalid_auth" : "not_authed";
    if ((token === APP_TOKEN) !== (name === "apps.connections.open")) return "not_allowed_token_type";
    if (method.scope && !scopes.has(method.scope)) return "missing_scope";
    if (name === "auth.test") transport.authenticated();
    return method.run(args);
  }

  async function serveApi(name: string, request: IncomingMessage, args: Args, response: ServerResponse) {
    calls.push({ method: name, args });
    const fault = faults.find(({ on, times }) => times > 0 && (on === "any" || on === methods[name]?.fault));
    if (fault) fault.times--;
    if (fault?.kind === "429") {
      const retryAfter = String(Math.ceil((fault.ms ?? 1000) / 1000));
      return sendJson(response, { ok: false, error: "ratelimited" }, 429, { "retry-after": retryAfter });
    }
    if (fault?.kind === "500") return response.writeHead(500).end("Server error");
    if (fault?.kind === "reset") return response.destroy();
    if (fault?.kind === "slow") await sleep(fault.ms ?? 1000);
    const token = request.headers.authorization?.replace("Bearer ", "") ?? args.token;
    const result = fault?.kind === "forbidden" ? (fault.code ?? "not_in_channel") : call(name, token, args);
    if (fault?.kind === "lostReply") return response.destroy();
    if (fault?.kind === "hang") return;
    const needed = result === "missing_scope" ? methods[name]?.scope : undefined;
    const answer = typeof result === "string" ? { ok: false, error: result, needed } : { ok: true, ...result };
    sendJson(response, answer, 200, { "x-oauth-scopes": [...scopes].join(",") });
  }

  const idOf = ({ channel, ts }: Message) => `${channel}:${ts}`;
  const threadOf = ({ channel, thread, ts }: Message) => ({ id: thread ?? ts, channel });
  const botMessages = () => workspace.messages.filter(({ user }) => user === USERS.bot);
  const whispers = (user: User) => workspace.whispers.filter((w) => w.user === USERS[user]).map(({ text }) => text);
  /** Slack wraps the addresses that people type. */
  const typed = (text: string) =>
    text
      .split(/(https?:\/\/[^\s<>|]+|<@U0[A-Z]+>)/)
      .map((part, i) => (i % 2 === 0 ? encode(part) : part.startsWith("<") ? part : `<${encode(part)}>`))
      .join("");

  function messageOf({ id }: { id: string }) {
    const message = workspace.messages.find((candidate) => idOf(candidate) === id);
    if (!message) throw new Error(`the stand-in has no message ${id}`);
    return message;
  }

  function channelOf(user: User, { thread, channel = "general" }: Where) {
    return thread?.channel ?? (channel === "direct" ? directChannel(USERS[user]) : CHANNELS[channel]);
  }

  function replyOf(message: Message): Reply {
    const { files, pings, deleted } = message;
    const versions = message.versions.map(decode);
    const elements = message.blocks?.find(({ type }) => type === "actions")?.elements ?? [];
    for (const button of elements) shownButtons.set(`${idOf(message)} ${button.text.text}`, button);
    const buttons = elements.map(({ text }) => text.text);
    const wordsIn = (cell) =>
      cell.elements[0].elements.map(({ text, url }) => (url ? `<${url}|${text}>` : text)).join("");
    const table = message.blocks?.find(({ type }) => type === "table")?.rows?.map((row) => row.map(wordsIn));
    return {
      id: idOf(message),
      text: versions.at(-1) ?? "",
      versions,
      files,
      pings,
      silent: undefined,
      deleted,
      buttons,
      table,
    };
  }

  async function click(user: User, message: Message, fields: object, value?: string) {
    const before = whispers(user).length;
    const trigger_id = `click-${++events}`;
    const from = { team: { id: TEAM }, user: { id: USERS[user], team_id: TEAM } };
    await transport.send("interactive", {
      ...from,
      trigger_id,
      channel: { id: message.channel },
      message: workspace.wire(message),
      ...fields,
    });
    if (value !== undefined) {
      const form = await eventually("a form", () => workspace.views.forms.get(trigger_id));
      const [{ block_id, element }] = form.blocks;
      const state = { values: { [block_id]: { [element.action_id]: { type: element.type, value } } } };
      await transport.send("interactive", {
        ...from,
        type: "view_submission",
        view: { ...form, id: `V${events}`, state },
      });
    }
    return () => whispers(user).slice(before).join("\n");
  }

  function sayRaw(user: User, markup: string, where: Where = {}, fields?: object): Sent {
    const channel = channelOf(user, where);
    const files = (where.files ?? []).map((file) => ({ ...file, bytes: Buffer.from(file.bytes) }));
    const message = workspace.add({
      channel,
      ts: workspace.nextTs(where.at),
      thread: where.thread?.id,
      user: USERS[user],
      versions: [markup],
      files,
      fields,
    });
    return { id: idOf(message), thread: threadOf(message) };
  }

  async function commandRaw(user: User, text: string, where: Where = {}) {
    const replies: string[] = [];
    const use = responses.push(replies) - 1;
    const before = whispers(user).length;
    const sentAt = Date.now();
    const acknowledged = await transport.send("slash_commands", {
      command: "/agent",
      text,
      team_id: TEAM,
      channel_id: channelOf(user, where),
      user_id: USERS[user],
      trigger_id: `trigger-${use}`,
      response_url: `${server.url}/respond/${use}`,
    });
    if (!acknowledged) throw new Error(`/agent ${text} was not acknowledged`);
    if (Date.now() - sentAt > 3000) workspace.violations.push(`/agent ${text} was acknowledged after more than 3 s`);
    await eventually(`a reply to /agent ${text}`, () => replies.length);
    return () => [...replies, ...whispers(user).slice(before)].join("\n");
  }

  return {
    name: "slack",
    env: { SLACK_BOT_TOKEN: BOT_TOKEN, SLACK_API_URL: `${server.url}/api/`, ...transport.env },
    violations: workspace.violations,
    botId: USERS.bot,
    reviewersRole: REVIEWERS,
    scopes,
    traits: workspace.traits,
    calls,
    emit,
    sayRaw,
    commandRaw,
    whispers,
    socketsOpened: transport.socketsOpened,
    connected: transport.connected,
    disconnect: transport.disconnect,
    silence: transport.silence,
    makeOutsider: (user) => void Object.assign(workspace.traits, { [USERS[user]]: { team_id: "T0ELSEWHERE" } }),
    shut({ id }, how) {
      if (how === "locked") workspace.shut.set(id, "restricted_action_thread_locked");
      if (how === "deleted") for (const m of workspace.messages) if ((m.thread ?? m.ts) === id) workspace.remove(m);
    },
    server: TEAM,
    directPosts: (user) =>
      botMessages()
        .filter((m) => m.channel === directChannel(USERS[user]) && !m.thread)
        .map(replyOf),
    dropReviewer: () => void workspace.reviewers.pop(),
    idOf: (user) => USERS[user],
    channelId: (name) => CHANNELS[name],
    say: (user, text, where) => sayRaw(user, typed(text), where),
    mention: (user, text, where) => sayRaw(user, `<@${USERS.bot}> ${typed(text)}`, where),
    edit(sent, text) {
      const message = messageOf(sent);
      const mention = `<@${USERS.bot}> `;
      workspace.change(message, (message.versions[0]?.startsWith(mention) ? mention : "") + typed(text));
    },
    remove: (sent) => workspace.remove(messageOf(sent)),
    permalink(sent) {
      const { channel, ts, thread } = messageOf(sent);
      return permalink(channel, ts) + (thread ? `?thread_ts=${thread}&cid=${channel}` : "");
    },
    tag: (user) => `<@${USERS[user]}>`,
    alert: (title, text, where) =>
      sayRaw("otherBot", "", where, { attachments: [{ title, text, fields: [{ title: "Env", value: "prod" }] }] }),
    closeOther() {
      workspace.traits[CHANNELS.other] = { is_private: true };
      workspace.members[CHANNELS.other] = [USERS.bot, USERS.ana];
    },
    members: workspace.members,
    views: workspace.views,
    press: (user, reply, label, words) =>
      click(
        user,
        messageOf(reply),
        { type: "block_actions", actions: [shownButtons.get(`${reply.id} ${label}`)] },
        words,
      ),
    menu(user, sent, entry, words) {
      const { callback_id } = manifest.features.shortcuts.find(({ name }) => name === entry);
      return click(user, messageOf(sent), { type: "message_action", callback_id }, words);
    },
    redeliver: (sent) => workspace.deliver(messageOf(sent), 2),
    react: (user, message, emoji) => workspace.react(messageOf(message), USERS[user], EMOJI[emoji]),
    reactionsOn: (message) =>
      messageOf(message).reactions.flatMap(({ name, user }) => (user === USERS.bot ? [REACTIONS[name] ?? name] : [])),
    replies: ({ id, channel }, { deleted } = {}) =>
      botMessages()
        .filter((m) => m.channel === channel && m.thread === id && (deleted || !m.deleted))
        .map(replyOf),
    channelPosts: (name) =>
      botMessages()
        .filter((m) => m.channel === CHANNELS[name] && !m.thread && !m.deleted)
        .map((message) => ({ ...replyOf(message), thread: threadOf(message) })),
    workingSignals: ({ id, channel }) =>
      workspace.statuses.filter((s) => s.channel === channel && s.thread === id && s.status).length,
    command(user, name, argument = "", where = {}) {
      const link = where.thread ? permalink(where.thread.channel, where.thread.id) : "";
      return commandRaw(user, typed([name, argument, link].filter(Boolean).join(" ")), where);
    },
    inject: (fault) => void faults.push({ ...fault, times: fault.times ?? 1 }),
    close() {
      transport.close();
      server.close();
    },
  };
}

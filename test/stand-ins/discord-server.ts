/** The Discord stand-in's transport: HTTP with faults, and the gateway socket. */

import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type WebSocket, WebSocketServer } from "ws";
import type { Fault } from "./chat.ts";
import { type Body, createApi, refusal } from "./discord-api.ts";
import { BOT, createGuild, GUILD, PEOPLE, type Upload } from "./discord-guild.ts";
import { listen, sendJson } from "./loopback.ts";

export const TOKEN = "stand-in.discord.token";
const MESSAGE_CONTENT = 1 << 15;
const INTENTS_FOR_EVENTS = 46_593;

async function parse(request: IncomingMessage, raw: Buffer): Promise<{ body: Body; files: Upload[] }> {
  const type = request.headers["content-type"] ?? "";
  if (!type.startsWith("multipart/")) return { body: JSON.parse(raw.toString() || "{}"), files: [] };
  const form = await new Response(new Uint8Array(raw), { headers: { "content-type": type } }).formData();
  const parts = [...form.values()].filter((part) => typeof part !== "string");
  const files = parts.map(async (part) => ({ name: part.name, bytes: Buffer.from(await part.arrayBuffer()) }));
  return { body: JSON.parse(String(form.get("payload_json"))), files: await Promise.all(files) };
}

export async function startServer({ messageContentIntent = true, heartbeatMs = 41_250, shards = 1 }) {
  const violations: string[] = [];
  const faults: (Fault & { times: number })[] = [];
  const requests: { line: string; body: Body }[] = [];
  let socket: WebSocket | undefined;
  let sequence = 0;
  const silent = new WeakSet<WebSocket>();
  const logins: number[] = [];

  const emit = (t: string, d: object) => socket?.send(JSON.stringify({ op: 0, s: ++sequence, t, d }));
  const guild = createGuild(emit, (): string => http.url);
  const api = createApi(guild, violations);
  const session_start_limit = { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: shards };
  api.routes.push(["GET /gateway/bot", "any", () => [200, { url: `ws://${http.host}`, shards, session_start_limit }]]);

  const http = await listen(async (request, raw, response) => {
    const url = new URL(request.url ?? "", "http://stand-in");
    const line = `${request.method} ${decodeURIComponent(url.pathname.replace("/api/v10", ""))}`;
    const reply = ([status, value]: [number, unknown?]) =>
      status === 204 || Buffer.isBuffer(value)
        ? response.writeHead(status).end(value)
        : sendJson(response, value, status);
    const needsToken = !/^\w+ \/(interactions|webhooks|attachments)\//.test(line);
    if (line.startsWith("GET /attachments/") && request.headers.authorization)
      violations.push("the token went to the CDN");
    if (needsToken && request.headers.authorization !== `Bot ${TOKEN}`)
      return reply(refusal(401, 0, "401: Unauthorized"));

    const match = (route: string) => line.match(`^${route.replaceAll("*", "([^/]+)")}$`);
    const [route, kind, handle] = api.routes.find(([route]) => match(route)) ?? [];
    if (!route || !handle) {
      violations.push(`an unknown route: ${line}`);
      return reply(refusal(404, 0, "404: Not Found"));
    }
    const { body, files } = await parse(request, raw);
    requests.push({ line, body });

    const kinds = ["any", kind, files.length > 0 && "upload"];
    // The bot makes this call in the background as it starts, so it would use up a fault that is meant for another.
    const fault = faults.find(({ on, times }) => times > 0 && kinds.includes(on) && line !== "GET /applications/@me");
    if (fault) fault.times--;
    if (fault?.kind === "reset") return request.socket.destroy();
    if (fault?.kind === "500") return reply(refusal(500, 0, "500: Internal Server Error"));
    if (fault?.kind === "forbidden") return reply(refusal(403, 50013, "Missing Permissions"));
    if (fault?.kind === "slow") await sleep(fault.ms ?? 500);
    if (fault?.kind === "429") {
      const retry_after = (fault.ms ?? 100) / 1000;
      const headers = { "retry-after": String(retry_after), "x-ratelimit-scope": "user" };
      return sendJson(response, { message: "You are being rate limited.", retry_after, global: false }, 429, headers);
    }
    const answer = handle({ body, files, query: url.searchParams }, ...(match(route)?.slice(1) ?? []));
    if (fault?.kind === "lostReply") return request.socket.destroy();
    if (fault?.kind !== "hang") reply(answer);
  });

  function identify(client: WebSocket, { token, intents, shard }: { token: string; intents: number; shard: number[] }) {
    if (token !== TOKEN) return client.close(4004, "Authentication failed.");
    if (shard[1] !== shards) return client.close(4011, "Sharding required.");
    logins.push(Date.now());
    if (intents & MESSAGE_CONTENT && !messageContentIntent) return client.close(4014, "Disallowed intent(s).");
    if ((intents & INTENTS_FOR_EVENTS) !== INTENTS_FOR_EVENTS) violations.push("an intent was not asked for");
    const session = { session_id: guild.nextId(), resume_gateway_url: `ws://${http.host}` };
    const ready = { v: 10, user: PEOPLE.bot.user, application: { id: BOT, flags: 0 }, guilds: [], ...session };
    // The one server is on the last shard.
    if (shard[0] !== shards - 1) return client.send(JSON.stringify({ op: 0, s: 1, t: "READY", d: ready }));
    socket = client;
    sequence = 0;
    emit("READY", { ...ready, guilds: [{ id: GUILD, unavailable: true }] });
    emit("GUILD_CREATE", guild.snapshot());
  }

  const gateway = new WebSocketServer({ server: http.server }).on("connection", (client) => {
    client.on("error", () => client.terminate());
    client.on("close", () => {
      if (socket === client) socket = undefined;
    });
    client.on("message", (frame) => {
      if (silent.has(client)) return;
      const { op, d } = JSON.parse(String(frame));
      if (op === 1) client.send(JSON.stringify({ op: 11 }));
      if (op === 2) identify(client, d);
      // No session can be resumed, so nothing is replayed.
      if (op === 6) client.send(JSON.stringify({ op: 9, d: false }));
    });
    client.send(JSON.stringify({ op: 10, d: { heartbeat_interval: heartbeatMs } }));
  });

  function close() {
    for (const client of gateway.clients) client.terminate();
    http.close();
  }

  function disconnect() {
    socket?.terminate();
    socket = undefined;
  }

  function silence() {
    if (socket) silent.add(socket);
    socket = undefined;
  }

  const connected = () => socket !== undefined;
  return {
    url: http.url,
    guild,
    api,
    emit,
    violations,
    faults,
    requests,
    logins,
    session_start_limit,
    connected,
    disconnect,
    silence,
    close,
  };
}

import { createHmac } from "node:crypto";
import { Agent, request, type Server } from "node:http";
import { text as readText } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import { listen } from "./loopback.ts";

/** How events and commands reach the bot. What is sent while nothing is connected is lost. */
export interface Transport {
  env: Record<string, string>;
  connected(): boolean;
  socketsOpened(): number;
  /** Resolves with whether the bot acknowledged it. */
  send(type: "events_api" | "slash_commands" | "interactive", payload: object, retry?: number): Promise<boolean>;
  /** The bot has called auth.test. */
  authenticated(): void;
  /** Ends the connection: politely when there is a reason. */
  disconnect(reason?: string): void;
  /** Stops reading, so that not even a ping is answered. */
  silence(): void;
  close(): void;
}

export const APP_TOKEN = "xapp-stand-in";
const SIGNING_SECRET = "stand-in-signing-secret";

export function socketTransport(server: Server): Transport {
  const sockets = new WebSocketServer({ server });
  const waiting = new Map<string, (acknowledged: boolean) => void>();
  const current = () =>
    [...sockets.clients].findLast((client) => client.readyState === client.OPEN && !client.isPaused);
  const expiring: WebSocket[] = [];
  let [envelopes, opened] = [0, 0];

  sockets.on("connection", (client) => {
    client.on("error", () => client.terminate());
    opened++;
    // Slack drops a socket that it asked to have replaced, once the new one is there.
    for (const old of expiring.splice(0)) old.close();
    client.on("message", (frame) => waiting.get(JSON.parse(String(frame)).envelope_id)?.(true));
    client.send(JSON.stringify({ type: "hello", num_connections: sockets.clients.size }));
  });

  function disconnect(reason?: string) {
    for (const client of sockets.clients) {
      if (reason) client.send(JSON.stringify({ type: "disconnect", reason }));
      else client.terminate();
      expiring.push(client);
    }
  }

  return {
    env: { SLACK_APP_TOKEN: APP_TOKEN },
    socketsOpened: () => opened,
    connected: () => current() !== undefined,
    send: (type, payload, retry = 0) =>
      new Promise((resolve) => {
        const client = current();
        if (!client) return resolve(false);
        const id = `envelope-${++envelopes}`;
        waiting.set(id, resolve);
        setTimeout(resolve, 30_000, false).unref();
        client.send(JSON.stringify({ type, envelope_id: id, payload, retry_attempt: retry }));
      }),
    authenticated() {},
    disconnect,
    silence: () => current()?.pause(),
    close: () => disconnect(),
  };
}

export async function httpTransport(): Promise<Transport> {
  const spare = await listen(() => {});
  const port = new URL(spare.url).port;
  spare.close();
  // One kept-alive connection keeps events in order, and its closing shows at once that the bot has gone.
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const watched = new WeakSet<object>();
  let authenticated = false;
  let answers = false;
  let probing = false;

  function post(type: string, body: string, retry = 0) {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers = {
      "content-type": type,
      "x-slack-request-timestamp": timestamp,
      "x-slack-signature": `v0=${createHmac("sha256", SIGNING_SECRET).update(`v0:${timestamp}:${body}`).digest("hex")}`,
      ...(retry > 0 && { "x-slack-retry-num": String(retry), "x-slack-retry-reason": "http_timeout" }),
    };
    return new Promise<boolean>((resolve) => {
      request(`${spare.url}/slack/events`, { method: "POST", agent, headers })
        .on("socket", (socket) => {
          if (watched.has(socket)) return;
          watched.add(socket);
          socket.once("close", () => {
            answers = false;
          });
        })
        .on("response", (response) =>
          readText(response).then(
            () => resolve(response.statusCode === 200),
            () => resolve(false),
          ),
        )
        .on("error", () => resolve(false))
        .end(body);
    });
  }

  const postForm = (fields: object, retry?: number) =>
    post("application/x-www-form-urlencoded", String(new URLSearchParams({ ...fields })), retry);

  const probe = setInterval(async () => {
    if (!authenticated || answers || probing) return;
    probing = true;
    answers = await postForm({ ssl_check: "1" });
    probing = false;
  }, 20).unref();

  return {
    env: { SLACK_SIGNING_SECRET: SIGNING_SECRET, PORT: port },
    socketsOpened: () => 0,
    connected: () => answers,
    send: (type, payload, retry) =>
      type === "events_api"
        ? post("application/json", JSON.stringify(payload), retry)
        : postForm(type === "interactive" ? { payload: JSON.stringify(payload) } : payload, retry),
    authenticated() {
      authenticated = true;
    },
    disconnect: () => agent.destroy(),
    silence() {
      throw new Error("HTTP events have no socket");
    },
    close() {
      clearInterval(probe);
      agent.destroy();
    },
  };
}

// discord.js has no option for its gateway's WebSocket, and takes the class from `ws` once, as it loads.
// So this module loads the gateway's code with a class that accepts an agent, and must be imported before discord.js is.
import { createRequire } from "node:module";
import type { HttpClient } from "../../http/index.ts";

type Socket = new (url: string, protocols: string[], options: object) => object;

let http: HttpClient | undefined;

export function sendGatewayThrough(client: HttpClient): void {
  http = client;
}

const require = createRequire(import.meta.url);
const gateway = createRequire(require.resolve("discord.js")).resolve("@discordjs/ws");
const ws: { WebSocket: Socket } = createRequire(gateway)("ws");
const { WebSocket } = ws;
ws.WebSocket = class extends WebSocket {
  constructor(url: string, protocols: string[], options: object) {
    super(url, protocols, { ...options, agent: http?.agentFor(url) });
  }
};
require(gateway);
// Other users of `ws` in this process get its own class.
ws.WebSocket = WebSocket;

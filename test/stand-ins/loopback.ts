import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** An HTTP server on a free loopback port. */
export async function listen(handle: (request: IncomingMessage, body: Buffer, response: ServerResponse) => unknown) {
  const server = createServer({ noDelay: true }, async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body) await handle(request, body, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { server, host, url: `http://${host}`, close: () => server.close().closeAllConnections() };
}

export function sendJson(response: ServerResponse, value: unknown, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}

/** Waits until `probe` returns something truthy, and returns it. The limit only guards against a hang. */
export async function eventually<T>(what: string, probe: () => T | Promise<T>, limitMs = 45_000) {
  const deadline = Date.now() + limitMs;
  while (Date.now() < deadline) {
    const value = await probe();
    if (value) return value;
    await sleep(15);
  }
  throw new Error(`gave up waiting for ${what}`);
}

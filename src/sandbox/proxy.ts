// A confined command's only way out: an HTTP proxy on a Unix socket, which asks the guard about every connection.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { messageOf } from "../core/errors.ts";
import type { Guard } from "../http/guard.ts";

const MAX_CONNECTIONS = 64;
const MAX_PROBLEMS = 3;

export interface Proxy {
  /** Why connections failed. Most clients show only the status code. */
  problems: Set<string>;
  close(): void;
}

export async function startProxy(socketPath: string, guard: Guard): Promise<Proxy> {
  const problems = new Set<string>();
  const clients = new Set<Socket>();

  function explain(error: unknown): string {
    if (problems.size < MAX_PROBLEMS) problems.add(`Network: ${messageOf(error).slice(0, 300)}`);
    return `${messageOf(error)}\n`;
  }

  /** The connection ends with `client`, so none outlives the proxy. */
  async function dial({ hostname, port }: URL, client: Duplex | ServerResponse): Promise<Socket> {
    const host = await guard.resolve(hostname, Number(port || 80));
    if (client.destroyed) throw new Error(`Gave up on ${hostname}.`);
    const upstream = connect({ host, port: Number(port || 80) });
    client.once("close", () => upstream.destroy());
    await once(upstream, "connect");
    return upstream;
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? "");
    if (url.protocol !== "http:") throw new Error(`The proxy takes ${url.protocol} only through CONNECT.`);
    const upstream = await dial(url, response);
    const { "proxy-connection": _, ...sent } = incoming.headers;
    const headers = { ...sent, host: url.host, connection: "close" };
    const path = url.pathname + url.search;
    const outgoing = request({ createConnection: () => upstream, method: incoming.method, path, headers });
    incoming.pipe(outgoing.on("error", () => response.headersSent && response.destroy()));
    const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
    pipeline(reply, response.writeHead(reply.statusCode ?? 502, reply.rawHeaders), () => {});
  }

  async function tunnel(target: string, client: Duplex, head: Buffer): Promise<void> {
    const upstream = await dial(new URL(`http://${target}`), client);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    upstream.write(head);
    pipeline(client, upstream, client, () => {});
  }

  const server = createServer((incoming, response) => {
    forward(incoming, response).catch((error) => response.writeHead(502, "Bad Gateway").end(explain(error)));
  });
  server.on("connect", ({ url = "" }, client, head) => {
    client.on("error", () => client.destroy());
    tunnel(url, client, head).catch((error) => client.end(`HTTP/1.1 502 Bad Gateway\r\n\r\n${explain(error)}`));
  });
  server.on("connection", (client) => clients.add(client.once("close", () => clients.delete(client))));
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(socketPath), "listening");
  return {
    problems,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

// A confined command's only way out: an HTTP proxy that asks the guard about every connection.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { type Duplex, PassThrough, pipeline } from "node:stream";
import type { Guard } from "../http/guard.ts";
import { type HttpClient, reasonOf } from "../http/index.ts";

const MAX_CONNECTIONS = 64;
const MAX_PROBLEMS = 3;
/** These headers are about one connection, so they are not passed on. */
const HOP_BY_HOP = /^(host|connection|keep-alive|proxy-.*|te|transfer-encoding|upgrade|expect)$/;

function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

export interface GuardedProxy {
  /** Why connections failed. Most clients show only the status code. */
  problems: Set<string>;
  accept(client: Duplex): void;
  close(): void;
}

export function createProxy(http: HttpClient, guard: Guard): GuardedProxy {
  const problems = new Set<string>();
  const clients = new Set<Duplex>();
  let closed = false;

  function explain(error: unknown): string {
    if (problems.size < MAX_PROBLEMS) problems.add(`Network: ${reasonOf(error).slice(0, 300)}`);
    return `${reasonOf(error)}\n`;
  }

  async function forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? "");
    if (url.protocol !== "http:") throw new Error(`The proxy takes ${url.protocol} only through CONNECT.`);
    const gone = new AbortController();
    response.once("close", () => gone.abort());
    const { method, headers } = incoming;
    // undici destroys the body of a request that fails, and the client must still hear why.
    const body = headers["content-length"] || headers["transfer-encoding"] ? incoming.pipe(new PassThrough()) : null;
    const options = { method, headers: passedOn(headers), body, guard, signal: gone.signal };
    const reply = await http
      .request(url, options)
      .catch((error) => (gone.signal.aborted ? undefined : Promise.reject(error)));
    if (reply) pipeline(reply.body, response.writeHead(reply.statusCode, passedOn(reply.headers)), () => {});
  }

  async function tunnel(target: string, client: Duplex, head: Buffer): Promise<void> {
    const { host, port } = new URL(`any://${target}`);
    // The scheme chooses among the operator's proxies, and nearly every tunnel carries TLS.
    const upstream = await http.connect(new URL(`${port === "80" ? "http" : "https"}://${host}`), guard);
    if (client.destroyed) return void upstream.destroy();
    client.once("close", () => upstream.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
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
  return {
    problems,
    accept(client) {
      if (clients.size >= MAX_CONNECTIONS) explain(`Only ${MAX_CONNECTIONS} connections can be open at once.`);
      if (closed || clients.size >= MAX_CONNECTIONS) return void client.destroy();
      clients.add(client.once("close", () => clients.delete(client)));
      server.emit("connection", client);
    },
    close() {
      closed = true;
      for (const client of clients) client.destroy();
    },
  };
}

import { request } from "node:http";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { listen } from "./loopback.ts";

/** An HTTP proxy that takes every name to be this machine, and so reaches nothing else. `login` is `user:password`. */
export async function startHttpProxy(login?: string) {
  const world = {
    /** Each request that it let through, as `GET host:port` or `CONNECT host:port`. */
    asked: [] as string[],
    /** As Squid does for every port but 443. */
    refusesTunnels: false,
  };
  const admits = (given?: string) => !login || given === `Basic ${Buffer.from(login).toString("base64")}`;
  const server = await listen(({ url = "", method, headers: given }, body, response) => {
    const { "proxy-authorization": authorization, ...headers } = given;
    const target = URL.parse(url);
    if (!target) return response.writeHead(400).end();
    if (!admits(authorization)) return response.writeHead(407, { "proxy-authenticate": "Basic" }).end("Log in");
    world.asked.push(`${method} ${target.host}`);
    const options = { host: "127.0.0.1", port: target.port, path: target.pathname + target.search, method };
    return request({ ...options, headers: { ...headers, host: target.host } }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.rawHeaders)),
    )
      .on("error", () => response.destroy())
      .end(body);
  });
  const tunnels = new Set<Duplex>();
  server.server.on("connect", ({ url = "", headers }, client) => {
    tunnels.add(client.on("error", () => {}));
    const status = !admits(headers["proxy-authorization"]) ? 407 : world.refusesTunnels ? 403 : 200;
    client.write(`HTTP/1.1 ${status} -\r\n\r\n`);
    if (status !== 200) return client.end();
    world.asked.push(`CONNECT ${url}`);
    return pipeline(client, connect(Number(url.split(":").at(-1)), "127.0.0.1"), client, () => {});
  });
  const url = `http://${login ? `${login.split(":").map(encodeURIComponent).join(":")}@` : ""}${server.host}`;
  return Object.assign(world, {
    url,
    server: server.server,
    /** With any NO_PROXY, this machine's addresses go through the proxy too. */
    env: { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "direct.test" },
    close() {
      server.close();
      for (const client of tunnels) client.destroy();
    },
  });
}

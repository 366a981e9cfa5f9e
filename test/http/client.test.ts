import { once } from "node:events";
import { gzipSync } from "node:zlib";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { createGuard } from "../../src/http/guard.ts";
import { httpClient, reasonOf } from "../../src/http/index.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { listen, sendJson } from "../stand-ins/loopback.ts";
import { startHttpProxy } from "../stand-ins/proxy.ts";

const serve = () =>
  listen(({ url = "", method, headers }, body, response) => {
    const { pathname, searchParams: query } = new URL(url, "http://site.test");
    if (pathname === "/loop") return response.writeHead(302, { location: "/loop" }).end();
    if (pathname === "/zipped") return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("small"));
    if (!query.has("to")) return sendJson(response, { method, url, body: String(body), ...headers });
    const redirect = { location: query.get("to") ?? "", "set-cookie": query.getAll("cookie") };
    return response.writeHead(Number(query.get("status") ?? 302), redirect).end();
  });
const [site, other, proxy] = await Promise.all([serve(), serve(), startHttpProxy("team:p@ss/word")]);
const named = site.host.replace("127.0.0.1", "site.test");
const clientWith = (...variables: Record<string, string>[]) => httpClient(parseSettings(...variables));
const [direct, proxied] = [clientWith(), clientWith(proxy.env)];
const seen = async (reply: Promise<Response>) => (await (await reply).json()) as Record<string, string>;
const failure = (reply: Promise<unknown>) => reply.then(() => "no failure", reasonOf);
const loopback = async () => [{ address: "127.0.0.1" }];

beforeEach(() => void Object.assign(proxy, { asked: [], refusesTunnels: false }));
afterAll(() => {
  for (const each of [site, other, proxy]) each.close();
});

describe.each([
  ["directly", direct],
  ["through a proxy", proxied],
])("a request made %s", (_, http) => {
  it("returns a redirect's cookies within its chain, to their own path, and then forgets them", async () => {
    const url = `${site.url}/?to=/page&cookie=a=1&cookie=b=2&cookie=c=3;Path=/elsewhere&cookie=d=4;Domain=other.test`;
    expect((await seen(http.fetch(url))).cookie).toBe("a=1; b=2");
    expect((await seen(http.fetch(`${site.url}/page`))).cookie).toBeUndefined();
  });

  it("sends a login in the address as a header, and never to another origin", async () => {
    const url = `http://me:a%40b@${site.host}`;
    const authorization = `Basic ${btoa("me:a@b")}`;
    expect(await seen(http.fetch(`${url}/?to=${site.url}/page`))).toMatchObject({ authorization });
    expect(await (await http.request(url)).body.json()).toMatchObject({ authorization });
    expect(await seen(http.fetch(`${url}/?to=${other.url}`))).not.toHaveProperty("authorization");
    const leaving = http.fetch(`${site.url}/?to=${other.url}`, { headers: { authorization } });
    expect(await seen(leaving)).not.toHaveProperty("authorization");
  });

  it("gives each hop the headers that are meant for it", async () => {
    const headersFor = ({ host }: URL) => (host === other.host ? { "x-token": "yes" } : undefined);
    expect(await seen(http.fetch(`${site.url}/?to=${other.url}`, { headersFor }))).toHaveProperty("x-token");
    expect(await seen(http.fetch(`${other.url}/?to=${site.url}`, { headersFor }))).not.toHaveProperty("x-token");
  });

  it("repeats a POST after a 307, and turns it into a GET after a 302", async () => {
    const post = (status: number) => new Request(`${site.url}/?to=/b&status=${status}`, { method: "POST", body: "x" });
    expect(await seen(http.fetch(post(307)))).toMatchObject({ method: "POST", body: "x" });
    expect(await seen(http.fetch(post(302)))).toMatchObject({ method: "GET", body: "" });
  });

  it("uploads a form, and decompresses a reply", async () => {
    const body = new FormData();
    body.set("file", new Blob(["tides"]), "a.txt");
    expect((await seen(http.fetch(site.url, { method: "POST", body }))).body).toMatch(/a\.txt.*tides/s);
    expect(await (await http.fetch(`${site.url}/zipped`)).text()).toBe("small");
  });

  it("leaves a redirect alone when asked to, and gives up on an endless one", async () => {
    expect((await http.fetch(`${site.url}/loop`, { redirect: "manual" })).status).toBe(302);
    expect((await http.request(`${site.url}/loop`)).statusCode).toBe(302);
    expect(await failure(http.fetch(`${site.url}/loop`))).toContain("more than 20 times");
  });

  it("asks the guard about every hop", async () => {
    const guard = createGuard([named], loopback);
    expect(await seen(http.fetch(`http://${named}/`, { guard }))).toMatchObject({ host: named });
    for (const reply of [
      () => http.fetch(`http://${named}/?to=${other.url}`, { guard }),
      () => http.fetch(other.url.replace("http://127.0.0.1", "https://intranet.test"), { guard }),
      () => http.request(other.url, { guard }),
      () => http.connect(new URL(other.url), guard),
    ]) {
      expect(await failure(reply())).toContain("ALLOW_PRIVATE_HOSTS");
    }
    expect(proxy.asked.filter((line) => line !== `CONNECT ${site.host}`)).toEqual([]);
  });
});

describe("behind a proxy", () => {
  it("sends plain HTTP as whole requests, and keeps the proxy's login from the site", async () => {
    proxy.refusesTunnels = true;
    const request = await seen(proxied.fetch(`http://${named}/a?b=1`));
    expect(request).toMatchObject({ url: "/a?b=1", host: named });
    expect(request).not.toHaveProperty("proxy-authorization");
    expect(proxy.asked).toEqual([`GET ${named}`]);
  });

  it("starts TLS inside a tunnel to the name", async () => {
    // The site speaks no TLS, so the handshake's failure shows that it was reached.
    expect(await failure(proxied.fetch(`https://${named}`, { guard: createGuard([named], loopback) }))).toMatch(/SSL/);
    expect(proxy.asked).toEqual([`CONNECT ${named}`]);
  });

  it("leaves a name that the guard cannot look up to the proxy only with PROXY_DNS=remote", async () => {
    const guard = createGuard([], async () => []);
    expect(await failure(proxied.fetch(`http://${named}`, { guard }))).toMatch(/not found.*PROXY_DNS=remote/);
    expect(proxy.asked).toEqual([]);
    const trusting = clientWith(proxy.env, { PROXY_DNS: "remote" });
    expect((await trusting.fetch(`http://${named}`, { guard })).status).toBe(200);
    expect(await failure(trusting.fetch(site.url, { guard }))).toContain("private address");
  });

  it("names the setting when the proxy refuses the address that the guard checked", async () => {
    proxy.refusesTunnels = true;
    const reply = proxied.fetch(`http://${named}`, { guard: createGuard([named], loopback) });
    expect(await failure(reply)).toMatch(/HTTP 403.*PROXY_DNS=remote/);
  });

  it.each(["http", "https"])(
    "names the cause, and never the password, when %s cannot use the proxy",
    async (scheme) => {
      const gone = await serve();
      gone.close();
      const through = (host: string) =>
        failure(clientWith({ HTTP_PROXY: `team:wrong@${host}` }).fetch(`${scheme}://${named}`));
      const [refused, absent] = [await through(new URL(proxy.url).host), await through(gone.host)];
      expect(refused).toMatch(/HTTP 407.*password in HTTPS_PROXY/);
      expect(absent).toContain(`The proxy at ${gone.host} cannot be reached`);
      expect(refused + absent).not.toContain("wrong");
    },
  );

  it("carries a WebSocket", async () => {
    new WebSocketServer({ server: site.server }).on("connection", (socket) => socket.send("hello"));
    const socket = new WebSocket(`ws://${named}`, { agent: proxied.agentFor(`ws://${named}`) });
    expect(String((await once(socket, "message"))[0])).toBe("hello");
    socket.close();
    expect(proxy.asked).toEqual([`CONNECT ${named}`]);
    expect(direct.agentFor(`ws://${named}`)).toBeUndefined();
  });
});

it.each([
  ["", "https://a.test", true],
  ["", "http://localhost:8080", false],
  ["", "http://[::1]:8080", false],
  ["a.test", "http://127.0.0.1:8080", true],
  ["a.test", "http://localhost:11434", false],
  ["localhost", "http://127.0.0.1:8080", false],
  ["::1", "http://[::1]:8080", false],
  ["*", "https://a.test", false],
  ["b.test, .A.test", "wss://www.a.test", false],
  ["*.a.test", "https://a.test", false],
  ["a.test", "https://data.test", true],
  ["a.test:443", "https://a.test", false],
  ["a.test:80", "https://a.test", true],
  ["https://a.test/", "https://a.test", false],
  ["fd00::/8,10.0.0.0/8", "http://10.1.2.3", false],
  ["10.0.0.0/8", "http://11.1.2.3", true],
])("with NO_PROXY=%s, whether %s is proxied is %s", (NO_PROXY, url, expected) => {
  expect(clientWith({ HTTP_PROXY: "proxy.test:3128", NO_PROXY }).proxyFor(url) !== undefined).toBe(expected);
});

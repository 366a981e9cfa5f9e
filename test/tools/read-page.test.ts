import { gzipSync } from "node:zlib";
import Keyv from "keyv";
import { afterAll, afterEach, beforeEach, expect, it, vi } from "vitest";
import { citing } from "../../src/core/loop/cite.ts";
import { nothingGathered } from "../../src/core/thread/gathered.ts";
import type { ThreadState } from "../../src/core/thread/state.ts";
import { tokensIn } from "../../src/core/tokens.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { readPageTool } from "../../src/tools/read-page.ts";
import { pdf } from "../documents/samples.ts";
import { eventually, listen, sendJson } from "../stand-ins/loopback.ts";

// The real guard, but every name leads to loopback, and a test can have the reader take that for a public address.
const network = vi.hoisted(() => ({ public: false }));
vi.mock("../../src/http/guard.ts", async (original) => {
  const real = await original<typeof import("../../src/http/guard.ts")>();
  return {
    ...real,
    createGuard: (allowed: string[]) => real.createGuard(allowed, async () => [{ address: "127.0.0.1" }]),
    isPublicAddress: () => network.public,
  };
});

const LONG = Array.from({ length: 200 }, (_, at) => `Entry ${at} tells of ${at === 150 ? "a narwhal" : "the sea"}.`);
const asked: string[] = [];
const hidden = await listen((_, __, response) => {
  asked.push("hidden");
  response.end("secret");
});
const tavily = await listen((request, body, response) => {
  asked.push("tavily");
  if (request.headers.authorization !== "Bearer key") return sendJson(response, {}, 401);
  const [url] = JSON.parse(String(body)).urls;
  sendJson(response, { results: [{ url, raw_content: `# Rescued\n\nText of ${url}` }], failed_results: [] });
});
const site = await listen(({ url = "", headers }, _, response) => {
  asked.push(url);
  const send = (type: string, body: string | Buffer, more = {}) =>
    response.writeHead(200, { "content-type": type, ...more }).end(body);
  if (url.startsWith("/to?")) return response.writeHead(302, { location: url.slice(4) }).end();
  const refresh = (target: string) => send("text/html", `<meta http-equiv="refresh" content="0;url=${target}">`);
  if (url.startsWith("/refresh?")) return refresh(url.slice(9));
  if (url.startsWith("/loop")) return refresh(`${url}p`);
  if (url === "/tides") return send("text/html", "<html><head><title>Tides</title></head><body>Twice a day.</body>");
  if (url === "/app") return send("text/html", "<html><body><script>start()</script></body></html>");
  if (url === "/long") return send("text/plain", LONG.join("\n\n"));
  if (url === "/endless") return send("text/plain", `${"The sea. ".repeat(112_000)}A narwhal.`);
  if (url === "/host") return send("text/plain", `Asked for ${headers.host}`);
  if (url === "/paper") return send("application/octet-stream", pdf(["High water"]));
  if (url === "/bomb") return send("text/plain", gzipSync(Buffer.alloc(26 * 2 ** 20)), { "content-encoding": "gzip" });
  if (url !== "/silent") response.writeHead(403).end();
});
const named = site.host.replace("127.0.0.1", "site.test");

const isolate = createIsolate();
const records = new Keyv();
const thread = (more = {}) => ({ id: "t", ...nothingGathered(), ...more }) as ThreadState;
const toolWith = (TAVILY_API_KEY?: string) => {
  const settings = { ALLOW_PRIVATE_HOSTS: [site.host, named], TAVILY_API_KEY };
  return readPageTool({ isolate, records, settings, extractUrl: tavily.url });
};

async function read(
  path: string,
  args = {},
  { maxTokens = 500, key = "", id = "t", stop = new AbortController() } = {},
) {
  const state = thread({ id });
  const { cite, events } = citing({ records, redact: (data) => data }, state);
  const url = path.startsWith("/") ? site.url + path : path;
  return { ...(await toolWith(key).run({ url, ...args }, { state, maxTokens, cite, signal: stop.signal })), events };
}

beforeEach(async () => {
  asked.length = 0;
  network.public = false;
  await records.clear();
});
afterEach(() => vi.useRealTimers());
afterAll(() => {
  for (const each of [isolate, site, hidden, tavily]) each.close();
});

it("numbers a page, and gives its title and the address that a redirect led to", async () => {
  const heading = `[1] Tides\n${site.url}/tides`;
  expect(await read("/to?/tides")).toMatchObject({
    text: `${heading}\n\nTwice a day.`,
    display: heading,
    origin: "web",
  });
});

it("follows a meta refresh, and gives the address that it led to", async () => {
  expect((await read("/refresh?/tides")).text).toBe(`[1] Tides\n${site.url}/tides\n\nTwice a day.`);
});

it("says that a page was cut short when it searches one", async () => {
  expect((await read("/endless", { find: "narwhal" })).text).toMatch(/No keyword.*only 1000000 characters are read/s);
});

it("reads a PDF", async () => {
  expect((await read("/paper")).output).toBe("High water");
});

it("gives the passages that match, and keeps the whole page as the source", async () => {
  const { text, events } = await read("/long", { find: "narwhals" });
  expect(text).toContain(LONG[150]);
  expect(tokensIn(text)).toBeLessThanOrEqual(500);
  expect(await records.get(events[0].key)).toBe(LONG.join("\n\n"));
  expect((await read("/long", { find: "walrus" })).text).toMatch(/No keyword was found.*Entry 0 /s);
});

it("never answers find with the whole of a page that would fit, and numbers a PDF's pages", async () => {
  expect((await read("/long", { find: "narwhals" }, { maxTokens: 8000 })).text).not.toContain(LONG[0]);
  expect((await read("/long", { find: "walrus" }, { maxTokens: 8000 })).text).not.toContain(LONG[100]);
  expect((await read("/paper", { find: "water" })).text).toContain("[Page 1]\nHigh water");
});

it("gives a long page in parts that skip nothing, even when the limit grows", async () => {
  const parts = [(await read("/long")).text];
  while (!parts.at(-1)?.endsWith("The end.]")) {
    expect(parts.at(-1)).toContain(`call again with part ${parts.length + 1}`);
    parts.push((await read("/long", { part: parts.length + 1 }, { maxTokens: 900 })).text);
  }
  expect(parts.join("").match(/Entry .*/g)).toEqual(LONG);
  expect(Math.max(...parts.map(tokensIn))).toBeLessThanOrEqual(500);
  await expect(read("/long", { part: 99 })).rejects.toThrow(`The last is ${parts.length}`);
});

it("fetches a page once in ten minutes for each thread", async () => {
  await read("/tides");
  await read("/tides#later");
  expect(asked).toHaveLength(1);
  await read("/tides", {}, { id: "other" });
  vi.setSystemTime(Date.now() + 11 * 60_000);
  await read("/tides");
  expect(asked).toHaveLength(3);
});

it("connects to the address that the guard checked, without looking the name up again", async () => {
  expect((await read(`http://${named}/host`)).output).toBe(`Asked for ${named}`);
});

it.each([
  ["directly", hidden.url],
  ["by name", hidden.url.replace("127.0.0.1", "intranet.test")],
  ["as one number", hidden.url.replace("127.0.0.1", "2130706433")],
  ["through a redirect", `/to?${hidden.url}`],
  ["through a meta refresh", `/refresh?${hidden.url}`],
])("neither reaches a private address %s nor tells Tavily of it", async (_, url) => {
  network.public = true;
  await expect(read(url, {}, { key: "key" })).rejects.toThrow("ALLOW_PRIVATE_HOSTS");
  expect(asked.filter((who) => who === "hidden" || who === "tavily")).toEqual([]);
});

it.each([
  ["/forbidden", "HTTP 403"],
  ["/app", "may need JavaScript"],
  ["/loop", "redirects too many times"],
  ["/bomb", "limit of 25 MB"],
  ["/to?data:text/plain,hello", "scheme"],
])("says why %s cannot be read", async (path, cause) => {
  await expect(read(path)).rejects.toThrow(cause);
});

it("stops waiting for a site when the run is stopped", async () => {
  const stop = new AbortController();
  const reading = read("/silent", {}, { stop });
  await eventually("the request", () => asked.length);
  stop.abort(new Error("stopped by a person"));
  await expect(reading).rejects.toThrow("stopped by a person");
});

it("falls back to Tavily for a public page, and not for an allowed private one", async () => {
  await expect(read("/app", {}, { key: "key" })).rejects.toThrow("JavaScript");
  expect(asked).not.toContain("tavily");
  network.public = true;
  await expect(read("/forbidden", {}, { key: "wrong" })).rejects.toThrow(/HTTP 403.*TAVILY_API_KEY/);
  expect((await read("/app", {}, { key: "key" })).text).toMatch(/^\[1\] Rescued\n.*Text of http.*\/app$/s);
});

it("takes only http and https addresses, and supplies a missing scheme", () => {
  const refusal = (url: string) => toolWith().refusal?.({ url }, thread());
  for (const url of ["file:///notes.txt", "data:text/plain,a", "https://me:pw@example.org", "tide tables"])
    expect(refusal(url)).toContain("http or https");
  expect(refusal("example.org/tides")).toBeUndefined();
});

it("asks before opening the model's own link, once the thread has read something private", () => {
  const links = new Map([
    ["https://example.org/given", "outside"],
    ["https://example.org/printed", "tool"],
  ]);
  const approval = (path: string, readPrivate = true) =>
    toolWith().approval?.({ url: `https://example.org/${path}` }, thread({ readPrivate, links }));
  expect(approval("given?salary=1")).toMatchObject({
    command: "https://example.org/given?salary=1",
    network: "guarded",
  });
  expect(approval("printed")).toBeDefined();
  expect(approval("given/#top")).toBeUndefined();
  expect(approval("made-up", false)).toBeUndefined();
});

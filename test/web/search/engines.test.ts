import { afterAll, afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { createIsolate } from "../../../src/isolate/index.ts";
import { createSearch } from "../../../src/web/search/index.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startHttpProxy } from "../../stand-ins/proxy.ts";
import { type RouteName, startSearch } from "../../stand-ins/search.ts";

const { signal } = new AbortController();
const ROUTES: RouteName[] = ["scrape", "html", "lite", "searxng", "tavily", "ollama"];
let web: Awaited<ReturnType<typeof startSearch>>;
const isolate = createIsolate();
afterAll(() => isolate.close());
beforeEach(async () => {
  web = await startSearch();
});
afterEach(() => {
  web.close();
  vi.useRealTimers();
});

function searchBy(route: RouteName) {
  for (const earlier of ROUTES.slice(0, ROUTES.indexOf(route))) web.faults[earlier] = "blocked";
  const { SEARXNG_URL, TAVILY_API_KEY, OLLAMA_API_KEY } = web;
  const engines = { searxng: { SEARXNG_URL }, tavily: { TAVILY_API_KEY }, ollama: { OLLAMA_API_KEY } };
  return searchWith(engines[route as keyof typeof engines]);
}

const searchWith = (settings = {}) => createSearch({ ...settings, SEARCH_SOURCES: ["web"] }, isolate, web.endpoints);
const routesAsked = () => web.asked.map(({ route }) => route);

it.each(ROUTES)("sends the query unchanged and returns plain results through %s", async (route) => {
  const query = 'marée & "tide" +1 #2 100%';
  expect(await searchBy(route)(query, signal)).toEqual(web.results);
  expect(web.asked.at(-1)).toEqual({ route, query });
});

it.each(ROUTES)("says that nothing matched through %s", async (route) => {
  web.results = [];
  expect(await searchBy(route)("zzz", signal)).toEqual([]);
});

it.each(["blocked", "garbled", "down"] as const)("never reports a %s service as no results", async (fault) => {
  for (const route of ["scrape", "searxng", "tavily"] as const) {
    const search = searchBy(route);
    for (const name of ROUTES) web.faults[name] = fault;
    await expect(search("tides", signal)).rejects.toThrow(fault === "blocked" ? /blocked/ : /unavailable/);
  }
  expect(routesAsked()).toEqual(["scrape", "html", "lite", "searxng", "tavily"]);
});

it("skips a failing route for a while, then tries it again", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const search = searchBy("html");
  await search("one", signal);
  await search("two", signal);
  web.faults = {};
  vi.advanceTimersByTime(6 * 60_000);
  await search("three", signal);
  expect(routesAsked()).toEqual(["scrape", "html", "html", "scrape"]);
});

it("tries its only route again straight after a failure", async () => {
  const search = searchBy("searxng");
  web.faults.searxng = "down";
  await expect(search("tides", signal)).rejects.toThrow("HTTP 502");
  web.faults = {};
  expect(await search("tides", signal)).toEqual(web.results);
});

it("names the setting when a key is refused", async () => {
  await expect(createSearch({ TAVILY_API_KEY: "old" }, isolate, web.endpoints)("a", signal)).rejects.toThrow(
    "TAVILY_API_KEY",
  );
});

it.each(["scrape", "searxng"] as const)("stops waiting for %s when the run is stopped", async (route) => {
  const stop = new AbortController();
  web.faults[route] = "silent";
  const searching = searchBy(route)("tides", stop.signal);
  await eventually("the request", () => web.asked.length);
  stop.abort(new Error("stopped"));
  await expect(searching).rejects.toThrow("stopped");
  expect(web.asked).toHaveLength(1);
});

it.each(["searxng", "tavily", "ollama"] as const)("returns ten short results through %s", async (route) => {
  const result = (n: number) => ({ title: `T${n}`, url: `https://example.org/${n}`, snippet: "word\n".repeat(500) });
  web.results = Array.from({ length: 12 }, (_, n) => result(n));
  const results = await searchBy(route)("tides", signal);
  expect(results.map(({ title }) => title).join(" ")).toBe("T0 T1 T2 T3 T4 T5 T6 T7 T8 T9");
  expect(results[0]?.snippet).toBe(`${"word ".repeat(60)}…`);
});

it.each(["searxng", "tavily"] as const)("keeps the date that %s gives", async (route) => {
  web.results = [{ title: "Tides", url: "https://example.org/", snippet: "", date: "2025-03-09" }];
  expect(await searchBy(route)("tides", signal)).toEqual(web.results);
});

it("keeps Ollama's content as the text, up to a limit", async () => {
  web.results = [{ title: "Tides", url: "https://example.org/", snippet: "word\n".repeat(5000) }];
  const [result] = await searchBy("ollama")("tides", signal);
  expect(result?.text).toBe(`${"word\n".repeat(4000)}…`);
});

it("sends nothing to Ollama when another engine was chosen, even if that one fails", async () => {
  const { SEARXNG_URL, TAVILY_API_KEY, OLLAMA_API_KEY } = web;
  web.faults = { searxng: "down", tavily: "down" };
  await expect(searchWith({ SEARXNG_URL, TAVILY_API_KEY, OLLAMA_API_KEY })("tides", signal)).rejects.toThrow("502");
  expect(routesAsked()).toEqual(["searxng", "tavily"]);
});

it("still searches DuckDuckGo when OLLAMA_API_KEY was meant for something else", async () => {
  expect(await searchWith({ OLLAMA_API_KEY: "local" })("tides", signal)).toEqual(web.results);
  expect(routesAsked()).toEqual(["scrape"]);
});

it("leaves an engine alone for as long as it asks, though it is the only one", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const search = searchBy("tavily");
  web.faults.tavily = "limited";
  await expect(search("one", signal)).rejects.toThrow("HTTP 429");
  web.faults = {};
  await expect(search("two", signal)).rejects.toThrow("try again in 20 s");
  vi.advanceTimersByTime(20_000);
  await search("three", signal);
  expect(web.asked.map(({ query }) => query)).toEqual(["one", "three"]);
});

it("refuses an empty or huge query without sending it", async () => {
  await expect(searchBy("searxng")(" ", signal)).rejects.toThrow("empty");
  await expect(searchBy("searxng")("a".repeat(401), signal)).rejects.toThrow("400 characters");
  expect(web.asked).toEqual([]);
});

it("logs in to SearXNG with what its address holds, and says when that is refused", async () => {
  web.searxng.login = "team:p@ss";
  await expect(searchBy("searxng")("tides", signal)).rejects.toThrow("user:password@host");
  const SEARXNG_URL = web.SEARXNG_URL.replace("//", "//team:p%40ss@");
  web.searxng.extras = { answers: ["Twice."] };
  const results = await searchWith({ SEARXNG_URL })("tides", signal);
  expect(results.map(({ url }) => url)).toEqual([web.results[0]?.url, `${web.SEARXNG_URL}/search?q=tides`]);
});

it("says how to get past SearXNG's limiter", async () => {
  web.faults.searxng = "limited";
  await expect(searchBy("searxng")("tides", signal)).rejects.toThrow("pass_ip in its limiter.toml");
});

it("lists SearXNG's answers and infoboxes after its results, and without them", async () => {
  const [rates, lake] = ["https://rates.example/", "https://wiki.example/Lake"];
  web.searxng.extras = {
    answers: [{ answer: "1 EUR = 2 XTS", url: rates }, { template: "answer/weather.html" }],
    infoboxes: [
      {
        infobox: "Lake",
        id: "Q1",
        content: "Cold.",
        urls: [{ url: lake }],
        attributes: [{ label: "Depth", value: 61 }],
      },
      { infobox: "Tides", id: web.results[0]?.url, content: "This page is a result already." },
    ],
  };
  const extras = [
    { url: rates, text: "1 EUR = 2 XTS" },
    { title: "Lake", url: lake, text: "Cold.\nDepth: 61." },
  ];
  const results = await searchBy("searxng")("lake", signal);
  expect(results).toMatchObject([...web.results, ...extras]);
  expect(results[0]).toEqual(web.results[0]);
  web.results = [];
  Object.assign(web.searxng.extras, { unresponsive_engines: [["bing", "timeout"]] });
  expect((await searchBy("searxng")("lake", signal)).slice(0, 2)).toMatchObject(extras);
});

it("sends every engine's requests through the proxy", async () => {
  const proxy = await startHttpProxy();
  onTestFinished(proxy.close);
  const settings = { HTTP_PROXY: proxy.url, NO_PROXY: ["direct.test"], SEARCH_SOURCES: ["web" as const] };
  const { SEARXNG_URL, TAVILY_API_KEY, OLLAMA_API_KEY } = web;
  for (const engine of [{ SEARXNG_URL }, { TAVILY_API_KEY }, { OLLAMA_API_KEY }]) {
    expect(await searchWith({ ...settings, ...engine })("tides", signal)).toEqual(web.results);
  }
  proxy.refusesTunnels = true;
  const refused = vi.fn();
  proxy.server.on("connect", ({ url }) => refused(url));
  const duckDuckGo = createSearch(settings, isolate, { ...web.endpoints, scrapeAgent: undefined });
  expect(await duckDuckGo("tides", signal)).toEqual(web.results);
  expect(refused.mock.calls).toEqual([["duckduckgo.com:443"]]);
  expect(proxy.asked).toHaveLength(4);
});

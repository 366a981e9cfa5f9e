import { afterAll, afterEach, beforeEach, expect, it, vi } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { searchTool } from "../../src/tools/search.ts";
import { createSearch } from "../../src/web/search/index.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { type RouteName, startSearch } from "../stand-ins/search.ts";
import { context } from "../tools/context.ts";

const { signal } = context;
const ROUTES: RouteName[] = ["scrape", "html", "lite", "searxng", "tavily"];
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
  const { SEARXNG_URL, TAVILY_API_KEY } = web;
  return createSearch(
    route === "searxng" ? { SEARXNG_URL } : route === "tavily" ? { TAVILY_API_KEY } : {},
    isolate,
    web.endpoints,
  );
}

it.each(ROUTES)("sends the query unchanged and returns plain results through %s", async (route) => {
  const query = 'marée & "tide" +1 #2 100%';
  expect(await searchBy(route)(query, signal)).toEqual(web.results);
  expect(web.asked.at(-1)).toEqual({ route, query });
});

it.each(ROUTES)("says that nothing matched through %s", async (route) => {
  web.results = [];
  expect((await searchTool(searchBy(route)).run({ query: "zzz" }, context)).text).toMatch(/^No results/);
});

it.each(["blocked", "garbled", "down"] as const)("never reports a %s service as no results", async (fault) => {
  for (const route of ["scrape", "searxng", "tavily"] as const) {
    const search = searchBy(route);
    for (const name of ROUTES) web.faults[name] = fault;
    await expect(search("tides", signal)).rejects.toThrow(fault === "blocked" ? /blocked/ : /unavailable/);
  }
  expect(web.asked.map(({ route }) => route)).toEqual(ROUTES);
});

it("skips a failing route for a while, then tries it again", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const search = searchBy("html");
  await search("one", signal);
  await search("two", signal);
  web.faults = {};
  vi.advanceTimersByTime(6 * 60_000);
  await search("three", signal);
  expect(web.asked.map(({ route }) => route)).toEqual(["scrape", "html", "html", "scrape"]);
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

it("gives the model five short, distinct results", async () => {
  const result = (n: number) => ({ title: `T${n}`, url: `https://example.org/${n}`, snippet: "word\n".repeat(500) });
  web.results = [1, 1, 2, 3, 4, 5, 6].map(result);
  let sources = 0;
  const cite = async () => ++sources;
  const { text } = await searchTool(searchBy("searxng")).run({ query: "tides" }, { ...context, cite });
  expect(text.match(/^\[\d\] .*/gm)).toEqual(["[1] T1", "[2] T2", "[3] T3", "[4] T4", "[5] T5"]);
  expect(text.length).toBeLessThan(1800);
});

it("refuses an empty or huge query without sending it", async () => {
  await expect(searchBy("searxng")(" ", signal)).rejects.toThrow("empty");
  await expect(searchBy("searxng")("a".repeat(401), signal)).rejects.toThrow("400 characters");
  expect(web.asked).toEqual([]);
});

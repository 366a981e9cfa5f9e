import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { checkSearch } from "../../../src/cli/checks/services.ts";
import { createIsolate } from "../../../src/isolate/index.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { createSearch, SOURCE_HINTS, searchSourcesOf } from "../../../src/web/search/index.ts";
import { startSearch } from "../../stand-ins/search.ts";
import { API_NAMES, startSearchApis } from "../../stand-ins/search-apis.ts";

// The clock stands still, and a wait moves it on at once.
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms: number) => vi.advanceTimersByTime(ms) }));

const { signal } = new AbortController();
const isolate = createIsolate();
let web: Awaited<ReturnType<typeof startSearch>>;
let apis: Awaited<ReturnType<typeof startSearchApis>>;
afterAll(() => isolate.close());
beforeEach(async () => {
  [web, apis] = await Promise.all([startSearch(), startSearchApis()]);
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-01-01T00:00:00Z") });
});
afterEach(() => {
  web.close();
  apis.close();
  vi.useRealTimers();
});

const ALL = { SEARCH_SOURCES: Object.keys(SOURCE_HINTS).join() };
const endpoints = () => ({ ...web.endpoints, ...apis.endpoints });
const searchWith = (variables = {}) => createSearch(parseSettings(variables), isolate, endpoints());
const secondsAsked = () => apis.asked.map(({ at }) => Math.floor((at - (apis.asked[0]?.at ?? 0)) / 1000));
const DOWN = { status: 503, body: "Down" };

function blockDuckDuckGo() {
  web.faults = { scrape: "blocked", html: "blocked", lite: "blocked" };
}

const RESULTS = {
  wikipedia: [
    { title: "Tide", url: "https://en.wikipedia.org/wiki/Tide", snippet: "Seas rise and fall." },
    { title: "Moon", url: "https://en.wikipedia.org/wiki/Moon", snippet: "" },
  ],
  arxiv: [
    {
      title: "Tides & moons",
      url: "https://arxiv.org/abs/2401.00001",
      snippet: "We show that 1 < 2.",
      text: "We show that 1 < 2.",
      date: "2024-01-02",
    },
  ],
  crossref: [
    {
      title: "Tides & moons",
      url: "https://doi.org/10.1/a",
      snippet: "CO2 < 1. It rose.",
      text: "CO2 < 1.\nIt rose.",
      date: "2019-07",
    },
    { title: "Ebb", url: "https://doi.org/10.1/b", snippet: "Seas" },
  ],
  pubmed: [
    {
      title: "Tides & E. coli.",
      url: "https://pubmed.ncbi.nlm.nih.gov/22/",
      snippet: "AIM: CO2 at 5°C. RESULTS: p < 0.05.",
      text: "AIM: CO2 at 5°C.\nRESULTS: p < 0.05.",
      date: "2020-12-07",
    },
    { title: "A letter.", url: "https://pubmed.ncbi.nlm.nih.gov/11/", snippet: "Sea Letters", date: "1998" },
    { title: "Tides", url: "https://pubmed.ncbi.nlm.nih.gov/33/", snippet: "", date: "2019-02" },
  ],
  hackernews: [
    {
      title: "Tides",
      url: "https://news.ycombinator.com/item?id=7",
      snippet: "12 points, 3 comments. https://example.org/tides",
      date: "2022-05-06",
    },
  ],
  stackexchange: [
    {
      title: "Why isn't <tide> set?",
      url: "https://stackoverflow.com/questions/5/why",
      snippet: "I ran a < b",
      date: "2020-09-13",
    },
  ],
  github: [{ title: "sea/tides", url: "https://github.com/sea/tides", snippet: "", date: "2018-02-03" }],
};

describe.each(API_NAMES)("%s", (name) => {
  it("answers a question in plain text, though no document has all its words", async () => {
    const question = "What causes the big gravitational tides, day by day, in a far bay?";
    expect(await searchWith(ALL)(question, signal, name)).toStrictEqual(RESULTS[name]);
    expect([...new Set(apis.asked.map((one) => one.name)), ...web.asked]).toEqual([name]);
  });

  it("gets no operator from the query", async () => {
    await searchWith(ALL)('-ocean NOT "tides*" causes:[gravitational]~', signal, name);
    const { gsrsearch, search_query, query, term, q } = apis.asked[0]?.parameters ?? {};
    expect(gsrsearch ?? query ?? term ?? q ?? search_query?.replace(/OR |all:|"/g, "")).toBe(
      "ocean tides causes gravitational",
    );
  });

  it("finds nothing without failing, however long the query", async () => {
    const long = Array.from({ length: 12 }, (_, n) => `${n}`.padEnd(32, "z")).join(" ");
    expect(await searchWith(ALL)(long, signal, name)).toEqual([]);
  });

  it.each([DOWN, { body: "<html>Guest network</html>" }, { body: {} }, { body: "" }])("fails on %j", async (reply) => {
    apis.replies[name] = reply;
    await expect(searchWith(ALL)("tides", signal, name)).rejects.toThrow(/unavailable.*(HTTP 503|not a list)/);
  });

  it("is never asked faster than it allows", async () => {
    const search = searchWith(ALL);
    for (let n = 0; n < 12; n++) expect(await search("tides", signal, name)).toEqual(RESULTS[name]);
  });
});

describe("the sources in force", () => {
  it.each([
    [{}, ["web", "wikipedia"]],
    [{ SEARXNG_URL: "http://searxng" }, ["web"]],
    [{ TAVILY_API_KEY: "key" }, ["web"]],
    [{ OLLAMA_API_KEY: "key" }, ["web"]],
    [{ TAVILY_API_KEY: "key", SEARCH_SOURCES: "pubmed web" }, ["pubmed", "web"]],
  ])("with %j are %j", (variables, names) => {
    expect(searchSourcesOf(parseSettings(variables))).toEqual(names);
  });

  it("are listed when another is named", async () => {
    await expect(searchWith()("tides", signal, "arxiv")).rejects.toThrow(/"arxiv" .* web, wikipedia\./);
    expect(apis.asked).toEqual([]);
  });

  it("are merged by rank", async () => {
    const results = await searchWith({ SEARCH_SOURCES: "wikipedia,hackernews" })("tides", signal);
    expect(results).toEqual([RESULTS.wikipedia[0], ...RESULTS.hackernews, RESULTS.wikipedia[1]]);
  });

  it("leave Wikipedia's results when DuckDuckGo blocks", async () => {
    blockDuckDuckGo();
    expect(await searchWith()("tides", signal)).toEqual(RESULTS.wikipedia);
  });

  it("never report a block as no results", async () => {
    blockDuckDuckGo();
    await expect(searchWith()("zzz", signal)).rejects.toThrow(/nothing matched in wikipedia.*DuckDuckGo: blocked/);
    apis.replies.wikipedia = { body: { error: { info: "Search is too busy" } } };
    await expect(searchWith()("tides", signal)).rejects.toThrow(/unavailable.*SEARXNG_URL.*Wikipedia: .*too busy/);
  });
});

describe("rates", () => {
  it("skip a source in a merged search, and make a named one wait", async () => {
    const search = searchWith({ SEARCH_SOURCES: "arxiv,hackernews" });
    await search("tides", signal, "arxiv");
    expect(await search("tides", signal)).toEqual(RESULTS.hackernews);
    await expect(search("zzz", signal)).rejects.toThrow(/incomplete.*arXiv: skipped/);
    expect(await search("tides", signal, " arXiv")).toEqual(RESULTS.arxiv);
    expect(secondsAsked()).toEqual([0, 0, 0, 3]);
  });

  it("hold for searches that start together", async () => {
    const search = searchWith({ SEARCH_SOURCES: "arxiv" });
    await Promise.all([1, 2, 3].map(() => search("tides", signal)));
    expect(secondsAsked()).toEqual([0, 3, 6]);
  });

  it.each([
    ["Retry-After in seconds", "crossref", { status: 429, body: "", headers: { "retry-after": "20" } }, 20],
    [
      "Retry-After as a date",
      "arxiv",
      { status: 503, body: "", headers: { "retry-after": "Thu, 01 Jan 2026 00:00:40 GMT" } },
      40,
    ],
    ["a bare 429", "wikipedia", { status: 429, body: "" }, 30],
    [
      "a reset time",
      "github",
      { status: 403, body: "", headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1767225650" } },
      50,
    ],
    ["backoff", "stackexchange", { body: { items: [], backoff: 10 } }, 10],
  ] as const)("obey %s", async (_, name, reply, seconds) => {
    const search = searchWith(ALL);
    apis.replies[name] = reply;
    await Promise.allSettled([search("tides", signal, name)]);
    delete apis.replies[name];
    expect(await search("tides", signal, name)).toEqual(RESULTS[name]);
    expect(secondsAsked()).toEqual([0, seconds]);
  });

  it("fail at once when the day's quota is used up", async () => {
    const search = searchWith(ALL);
    const error_message = "too many requests from this IP, more requests available in 7000 seconds";
    apis.replies.stackexchange = { status: 400, body: { error_name: "throttle_violation", error_message } };
    await expect(search("tides", signal, "stackexchange")).rejects.toThrow(/blocked.*7000 s/);
    await expect(search("tides", signal, "stackexchange")).rejects.toThrow(/skipped.*7000 s/);
    expect(apis.asked).toHaveLength(1);
  });

  it("rise with a contact address, which is sent", async () => {
    const search = searchWith({ ...ALL, SEARCH_CONTACT: "ops@example.org" });
    for (const name of ["crossref", "pubmed", ...Array(12).fill("wikipedia")]) await search("tides", signal, name);
    expect(secondsAsked().at(-1)).toBe(0);
    expect(apis.asked.slice(0, 2).map(({ parameters }) => parameters)).toMatchObject([
      { mailto: "ops@example.org" },
      { email: "ops@example.org" },
    ]);
    expect(apis.asked.at(-1)?.agent).toMatch(/^Threadwright\/\d.*mailto:ops@example.org\)$/);
  });
});

describe("doctor's check", () => {
  const check = (variables = {}) => checkSearch(parseSettings(variables), endpoints());

  it("tries every source in force", async () => {
    expect(await check()).toEqual({ level: "ok", text: "DuckDuckGo answers.\nwikipedia answers." });
  });

  it("warns of a source that fails, with its fix, and fails when all do", async () => {
    apis.replies.wikipedia = DOWN;
    expect(await check()).toEqual({
      level: "warn",
      text: expect.stringMatching(/^Wikipedia: failed \(HTTP 503\)\. .*leave wikipedia out of SEARCH_SOURCES/m),
    });
    blockDuckDuckGo();
    expect(await check()).toEqual({ level: "fail", text: expect.stringMatching(/^DuckDuckGo: blocked.*SEARXNG_URL/) });
  });

  it("shows a refused key that a fallback would hide", async () => {
    expect((await check({ OLLAMA_API_KEY: "old" })).text).toMatch(/^Ollama: .*check OLLAMA_API_KEY/);
  });
});

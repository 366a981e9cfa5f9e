import type { Settings } from "../../config.ts";
import { messageOf } from "../../core/errors.ts";
import type { Isolate } from "../../isolate/index.ts";
import type { DuckDuckGoEndpoints } from "./duckduckgo.ts";
import type { Route, SearchResult } from "./route.ts";

const MAX_QUERY_LENGTH = 400;
const MAX_RESULTS = 5;
const ROUTE_SECONDS = 12;
const REST_MS = 5 * 60_000;

/** An empty list means that nothing matched. Being blocked or unreachable throws. */
export type Search = (query: string, signal: AbortSignal) => Promise<SearchResult[]>;
export type SearchEndpoints = DuckDuckGoEndpoints & { tavily?: string };
type SearchSettings = Pick<Settings, "SEARXNG_URL" | "TAVILY_API_KEY">;

export function createSearch(settings: SearchSettings, isolate: Isolate, endpoints: SearchEndpoints = {}): Search {
  const restsUntil = new Map<string, number>();

  return async (query, signal) => {
    if (!query.trim()) throw new Error("The query is empty. Give a few keywords.");
    if (query.length > MAX_QUERY_LENGTH) throw new Error(`The limit is ${MAX_QUERY_LENGTH} characters. Use keywords.`);
    const routes = await routesFor(settings, isolate, endpoints);
    const rested = routes.filter(({ name }) => (restsUntil.get(name) ?? 0) <= Date.now());
    const failures: string[] = [];
    for (const route of rested.length > 0 ? rested : routes) {
      signal.throwIfAborted();
      const timeout = AbortSignal.timeout(ROUTE_SECONDS * 1000);
      try {
        const results = await route.search(query, AbortSignal.any([signal, timeout]));
        restsUntil.delete(route.name);
        return compact(results);
      } catch (error) {
        signal.throwIfAborted();
        restsUntil.set(route.name, Date.now() + REST_MS);
        failures.push(`${route.name}: ${timeout.aborted ? `no answer in ${ROUTE_SECONDS} s` : messageOf(error)}.`);
      }
    }
    if (!settings.SEARXNG_URL && !settings.TAVILY_API_KEY) failures.push("SEARXNG_URL or TAVILY_API_KEY avoids this.");
    throw new Error(`Search is unavailable, so nothing was looked up. ${failures.join(" ")}`);
  };
}

/** An operator who chose a provider may not want queries to go elsewhere, so DuckDuckGo is no fallback for one. */
async function routesFor(
  { SEARXNG_URL, TAVILY_API_KEY }: SearchSettings,
  isolate: Isolate,
  endpoints: SearchEndpoints,
): Promise<Route[]> {
  if (!SEARXNG_URL && !TAVILY_API_KEY) return (await import("./duckduckgo.ts")).duckDuckGo(isolate, endpoints);
  const { searxng, tavily } = await import("./providers.ts");
  return [
    ...(SEARXNG_URL ? [searxng(SEARXNG_URL)] : []),
    ...(TAVILY_API_KEY ? [tavily(TAVILY_API_KEY, endpoints.tavily)] : []),
  ];
}

function compact(results: SearchResult[]): SearchResult[] {
  return results
    .filter(({ url }) => /^https?:\/\/\S{1,2000}$/.test(url))
    .filter(({ url }, at, all) => all.findIndex((other) => other.url === url) === at)
    .slice(0, MAX_RESULTS)
    .map(({ title, url, snippet }) => ({ title: oneLine(title, 120), url, snippet: oneLine(snippet, 300) }));
}

function oneLine(text: string, length: number): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.slice(0, length).join("") + (characters.length > length ? "…" : "");
}

import { type ProxySettings, reasonOf } from "../../http/index.ts";
import type { Isolate } from "../../isolate/index.ts";
import type { Settings } from "../../settings/index.ts";
import type { DuckDuckGoEndpoints } from "./duckduckgo.ts";
import { ollama, searxng, tavily } from "./providers.ts";
import { HttpError } from "./request.ts";
import type { Route, Source } from "./route.ts";
import { withTimeout } from "./route.ts";

/** A route that failed is passed over for this long, unless all of them have failed. */
const REST_MS = 5 * 60_000;

export type EngineSettings = ProxySettings &
  Partial<Pick<Settings, "SEARXNG_URL" | "TAVILY_API_KEY" | "OLLAMA_API_KEY">>;
export type EngineEndpoints = DuckDuckGoEndpoints & { tavily?: string; ollama?: string };

/** The configured engines, in order. With none, DuckDuckGo is all there is. */
export function enginesOf(settings: EngineSettings, endpoints: EngineEndpoints): Route[] {
  const { SEARXNG_URL, TAVILY_API_KEY, OLLAMA_API_KEY } = settings;
  const chosen = [
    ...(SEARXNG_URL ? [searxng(settings, SEARXNG_URL)] : []),
    ...(TAVILY_API_KEY ? [tavily(settings, TAVILY_API_KEY, endpoints.tavily)] : []),
  ];
  // Ollama's key may be set for its models, so it draws no query away from an engine that was chosen for search.
  return chosen.length === 0 && OLLAMA_API_KEY ? [ollama(settings, OLLAMA_API_KEY, endpoints.ollama)] : chosen;
}

/** Searches the web through the first route that answers. */
export async function openWeb(settings: EngineSettings, isolate: Isolate, endpoints: EngineEndpoints): Promise<Source> {
  const routes = enginesOf(settings, endpoints);
  const advice = routes.length === 0 ? ["SEARXNG_URL, TAVILY_API_KEY or OLLAMA_API_KEY avoids this."] : [];
  // An operator who chose SearXNG or Tavily may not want queries to go elsewhere. Ollama's key shows no such choice.
  if (!settings.SEARXNG_URL && !settings.TAVILY_API_KEY) {
    routes.push(...(await import("./duckduckgo.ts")).duckDuckGo(settings, isolate, endpoints));
  }
  const restsUntil = new Map<Route, number>();
  const retryAt = new Map<Route, number>();

  return async (query, signal) => {
    const rested = routes.filter((route) => (restsUntil.get(route) ?? 0) <= Date.now());
    const failures: string[] = [];
    for (const route of rested.length > 0 ? rested : routes) {
      signal.throwIfAborted();
      const waitMs = (retryAt.get(route) ?? 0) - Date.now();
      if (waitMs > 0) {
        failures.push(`${route.name}: blocked; try again in ${Math.ceil(waitMs / 1000)} s.`);
        continue;
      }
      try {
        const results = await withTimeout(signal, (limited) => route.search(query, limited));
        restsUntil.delete(route);
        return results;
      } catch (error) {
        signal.throwIfAborted();
        restsUntil.set(route, Date.now() + REST_MS);
        if (error instanceof HttpError) retryAt.set(route, Date.now() + error.retryAfterMs);
        failures.push(`${route.name}: ${reasonOf(error).replace(/\.$/, "") || "unreachable"}.`);
      }
    }
    throw new Error([...failures, ...advice].join(" "));
  };
}

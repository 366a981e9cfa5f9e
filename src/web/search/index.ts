import type { Isolate } from "../../isolate/index.ts";
import type { Settings } from "../../settings/index.ts";
import type { ApiName, SourceName } from "../../settings/search-sources.ts";
import type { EngineEndpoints, EngineSettings } from "./engines.ts";
import { gather, mergeByRank } from "./merge.ts";
import type { SearchResult, Source } from "./route.ts";

export { SOURCE_HINTS } from "../../settings/search-sources.ts";

const MAX_QUERY_LENGTH = 400;
/** How long a request may wait for its source's rate, when that source is searched alone and among others. */
const MAX_WAIT_MS = { alone: 65_000, merged: 2000 };

/**
 * Searches one source, or else all that are in force. An empty list means that nothing matched.
 * Being blocked or unreachable throws, unless another source found something. Then `onMissing` is told why.
 */
export type Search = (
  query: string,
  signal: AbortSignal,
  source?: string,
  onMissing?: (reason: string) => void,
) => Promise<SearchResult[]>;
export type SearchEndpoints = EngineEndpoints & Partial<Record<ApiName, string>>;
export type SearchSettings = EngineSettings & Partial<Pick<Settings, "SEARCH_SOURCES" | "SEARCH_CONTACT">>;

/** The sources in force, in order. */
export function searchSourcesOf(settings: SearchSettings): SourceName[] {
  if (settings.SEARCH_SOURCES?.length) return settings.SEARCH_SOURCES;
  return settings.SEARXNG_URL || settings.TAVILY_API_KEY || settings.OLLAMA_API_KEY ? ["web"] : ["web", "wikipedia"];
}

export function createSearch(settings: SearchSettings, isolate: Isolate, endpoints: SearchEndpoints = {}): Search {
  const inForce = searchSourcesOf(settings);
  const opened = new Map<SourceName, Promise<Source>>();

  async function open(name: SourceName): Promise<Source> {
    if (name === "web") return (await import("./engines.ts")).openWeb(settings, isolate, endpoints);
    return (await import("./api.ts")).openApi(name, settings, isolate, endpoints[name]);
  }

  return async (query, signal, source, onMissing) => {
    signal.throwIfAborted();
    if (!query.trim()) throw new Error("The query is empty. Give a few keywords.");
    if (query.length > MAX_QUERY_LENGTH) throw new Error(`The limit is ${MAX_QUERY_LENGTH} characters. Use keywords.`);
    const names = source ? inForce.filter((name) => name === source.trim().toLowerCase()) : inForce;
    if (names.length === 0) throw new Error(`"${source}" is not a source here. Use one of: ${inForce.join(", ")}.`);

    const maxWaitMs = names.length === 1 ? MAX_WAIT_MS.alone : MAX_WAIT_MS.merged;
    async function search(name: SourceName): Promise<SearchResult[]> {
      const opening = opened.get(name) ?? open(name);
      opened.set(name, opening);
      return (await opening)(query, signal, maxWaitMs);
    }
    return mergeByRank(await gather(new Map(names.map((name) => [name, search(name)])), signal, onMissing));
  };
}

import { messageOf } from "../../core/errors.ts";
import type { SearchResult } from "./route.ts";

const GRACE_MS = 6000;

export class SearchError extends Error {
  /** Why each source failed, in sentences that name it. */
  readonly reasons: string;

  constructor(summary: string, reasons: string) {
    super(`${summary} ${reasons}`);
    this.reasons = reasons;
  }
}

/**
 * The lists of searches that run side by side. Once one has results, the others have a few seconds more.
 * A late search is left to end by itself, so that a route that hangs still times out and is rested.
 */
export async function gather(
  searches: Map<string, Promise<SearchResult[]>>,
  signal: AbortSignal,
): Promise<SearchResult[][]> {
  const lists = new Map<string, SearchResult[]>();
  const failures = new Map<string, string>();
  const finished = new AbortController();
  let grace: NodeJS.Timeout | undefined;
  await new Promise<unknown>((resolve) => {
    signal.addEventListener("abort", resolve, { signal: finished.signal });
    const settled = [...searches].map(async ([name, search]) => {
      try {
        const results = await search;
        lists.set(name, results);
        if (results.length > 0 && !finished.signal.aborted) grace ??= setTimeout(resolve, GRACE_MS);
      } catch (error) {
        failures.set(name, messageOf(error));
      }
    });
    void Promise.all(settled).then(resolve);
  });
  finished.abort();
  clearTimeout(grace);
  signal.throwIfAborted();

  const names = [...searches.keys()];
  const found = names.map((name) => lists.get(name) ?? []);
  if (failures.size === 0 || found.flat().length > 0) return found;
  const summary =
    lists.size === 0
      ? "Search is unavailable, so nothing was looked up."
      : `Search is incomplete: nothing matched in ${[...lists.keys()].join(", ")}, and the rest failed.`;
  throw new SearchError(summary, names.flatMap((name) => failures.get(name) ?? []).join(" "));
}

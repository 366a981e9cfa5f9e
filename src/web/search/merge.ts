// Makes one list from the sources that are searched side by side.
import { messageOf } from "../../core/errors.ts";
import { MAX_RESULTS, type SearchResult, SNIPPET_LENGTH } from "./route.ts";

const GRACE_MS = 6000;
const TITLE_LENGTH = 120;
const TEXT_LENGTH = 20_000;

export class SearchError extends Error {
  /** Why each source failed, in sentences that name it. */
  readonly reasons: string;

  constructor(summary: string, reasons: string) {
    super(`${summary} ${reasons}`);
    this.reasons = reasons;
  }
}

/**
 * Waits for searches that run side by side. Once one has results, the others have a few seconds more.
 * A late search is left to end by itself, so that a route that hangs still times out and is rested.
 */
export async function gather(
  searches: Map<string, Promise<SearchResult[]>>,
  signal: AbortSignal,
  onMissing?: (reason: string) => void,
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
  if (failures.size === 0 || found.flat().length > 0) {
    for (const name of names) if (!lists.has(name)) onMissing?.(failures.get(name) ?? `${name}: no answer in time.`);
    return found;
  }
  const summary =
    lists.size === 0
      ? "Search is unavailable, so nothing was looked up."
      : `Search is incomplete: nothing matched in ${[...lists.keys()].join(", ")}, and the rest failed.`;
  throw new SearchError(summary, names.flatMap((name) => failures.get(name) ?? []).join(" "));
}

/** Takes every list's first result, then every second one, and so on. A repeated address only adds its date and text. */
export function mergeByRank(lists: SearchResult[][]): SearchResult[] {
  const ranked = lists
    .flatMap((list) => [...list.filter(({ url }) => /^https?:\/\/\S{1,2000}$/.test(url)).entries()])
    .sort(([one], [other]) => one - other);
  const merged = new Map<string, SearchResult>();
  for (const [, result] of ranked) {
    const address = result.url.replace(/^https?:\/\/(www\.)?|\/?(#.*)?$/g, "");
    const first = merged.get(address) ?? result;
    merged.set(address, { ...first, date: first.date ?? result.date, text: first.text || result.text });
  }
  return [...merged.values()].slice(0, MAX_RESULTS).map(compact);
}

function compact({ title, url, snippet, date, text }: SearchResult): SearchResult {
  return {
    title: oneLine(title, TITLE_LENGTH),
    url,
    snippet: oneLine(snippet, SNIPPET_LENGTH),
    ...(date && { date }),
    ...(text?.trim() && { text: cut(text.trim(), TEXT_LENGTH) }),
  };
}

function oneLine(text: string, length: number): string {
  return cut(text.replace(/\s+/g, " ").trim(), length);
}

function cut(text: string, length: number): string {
  const characters = [...text];
  return characters.slice(0, length).join("") + (characters.length > length ? "…" : "");
}

import { MAX_RESULTS, type SearchResult, SNIPPET_LENGTH } from "./route.ts";

const TITLE_LENGTH = 120;
const TEXT_LENGTH = 20_000;

/** Every list's first result, then every second one, and so on. A repeated address only adds its date and text. */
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

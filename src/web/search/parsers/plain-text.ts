import { parseHTML } from "linkedom";
import type { SearchResult } from "../route.ts";

/** In HTML, and in the JATS of Crossref's abstracts. */
const BLOCK = /^(jats:)?(p|title|li|list-item|pre|br|h\d)$/i;

/** Search results whose title, snippet and text are markup, as plain text. */
export function run(results: SearchResult[]): SearchResult[] {
  return results.map((result) => ({
    ...result,
    title: plain(result.title),
    snippet: plain(result.snippet),
    text: plain(result.text),
  }));
}

function plain(markup = ""): string {
  const root = parseHTML(`<div>${markup}</div>`).document.documentElement;
  for (const element of root.querySelectorAll("*")) {
    if (/title$/i.test(element.tagName) && /^abstract$/i.test(element.textContent.trim())) element.remove();
    else if (BLOCK.test(element.tagName)) element.after("\n");
  }
  return root.textContent.replace(/\s+/g, (space: string) => (space.includes("\n") ? "\n" : " ")).trim();
}

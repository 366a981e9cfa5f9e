import { parseHTML } from "linkedom";
import type { SearchResult } from "../route.ts";

/** The results on DuckDuckGo's html or lite page. */
export function run(html: string): SearchResult[] {
  const { document } = parseHTML(html);
  if (document.querySelector("#challenge-form")) throw new Error("blocked by a bot check");
  const results: SearchResult[] = [];
  // Both pages list a link and then its snippet, if it has one.
  for (const element of document.querySelectorAll(".result__a, .result-link, .result__snippet, .result-snippet")) {
    const last = results.at(-1);
    if (element.matches(".result__a, .result-link")) {
      results.push({ title: element.textContent, url: targetOf(element.getAttribute("href") ?? ""), snippet: "" });
    } else if (last) last.snippet = element.textContent;
  }
  const organic = results.filter(({ url }) => !url.includes("duckduckgo.com/y.js"));
  if (organic.length > 0 || document.querySelector(".no-results")) return organic;
  throw new Error("blocked, or its page has changed");
}

function targetOf(link: string): string {
  return URL.parse(link, "https://duckduckgo.com")?.searchParams.get("uddg") ?? link;
}

import type { Agent } from "node:https";
import { SafeSearchType, search } from "duck-duck-scrape";
import { parseHTML } from "linkedom";
import { fetchText } from "./http.ts";
import type { Route, SearchResult } from "./route.ts";

const BROWSER = {
  "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
  "accept-language": "en-US,en;q=0.9",
};

const FORM_POST = {
  ...BROWSER,
  "content-type": "application/x-www-form-urlencoded",
  "sec-fetch-dest": "document",
  "sec-fetch-mode": "navigate",
  "sec-fetch-site": "same-origin",
};

export interface DuckDuckGoEndpoints {
  /** duck-duck-scrape's hosts are fixed, so it can be redirected only by its connections. */
  scrapeAgent?: Agent;
  html?: string;
  lite?: string;
}

export function duckDuckGo(endpoints: DuckDuckGoEndpoints): Route[] {
  return [
    { name: "DuckDuckGo", search: (query, signal) => scrape(query, signal, endpoints.scrapeAgent) },
    page("DuckDuckGo html", endpoints.html ?? "https://html.duckduckgo.com/html/"),
    page("DuckDuckGo lite", endpoints.lite ?? "https://lite.duckduckgo.com/lite/"),
  ];
}

async function scrape(query: string, signal: AbortSignal, agent?: Agent): Promise<SearchResult[]> {
  const http = { agent, signal, headers: BROWSER, use_proxy_from_env_var: false };
  const { results } = await search(query, { safeSearch: SafeSearchType.MODERATE }, http).catch((cause: unknown) => {
    throw new Error("blocked or unreachable", { cause });
  });
  // The library only guesses that an empty answer means no results, so a page must confirm it.
  if (results.length === 0) throw new Error("an empty answer");
  return results.map(({ title, url, rawDescription }) => ({
    title: plain(title),
    url,
    snippet: plain(rawDescription),
  }));
}

function plain(html = ""): string {
  return parseHTML(`<div>${html}</div>`).document.documentElement.textContent;
}

function page(name: string, url: string): Route {
  return {
    name,
    async search(query, signal) {
      const body = new URLSearchParams({ q: query, kl: "wt-wt" }).toString();
      return resultsOn(await fetchText(url, { signal, body, headers: { ...FORM_POST, referer: url } }));
    },
  };
}

function resultsOn(html: string): SearchResult[] {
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

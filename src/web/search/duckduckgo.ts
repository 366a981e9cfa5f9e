import type { Agent } from "node:https";
import { SafeSearchType, search } from "duck-duck-scrape";
import type { Isolate } from "../../isolate/index.ts";
import type { Job } from "../../isolate/job.ts";
import { fetchText } from "../http.ts";
import { PARSERS } from "./parsers/index.ts";
import type { Route, SearchResult } from "./route.ts";
import { PARSE_MS } from "./route.ts";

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

export function duckDuckGo(isolate: Isolate, endpoints: DuckDuckGoEndpoints): Route[] {
  const route = <Input>(
    name: string,
    job: Job<Input, SearchResult[]>,
    ask: (query: string, signal: AbortSignal) => Promise<Input>,
  ): Route => ({
    name,
    search: async (query, signal) => isolate.run(job, await ask(query, signal), { signal, timeoutMs: PARSE_MS }),
  });
  const {
    scrapeAgent,
    html = "https://html.duckduckgo.com/html/",
    lite = "https://lite.duckduckgo.com/lite/",
  } = endpoints;
  return [
    route("DuckDuckGo", PARSERS.plainText, (query, signal) => scrape(query, signal, scrapeAgent)),
    route("DuckDuckGo html", PARSERS.duckduckgo, (query, signal) => page(query, signal, html)),
    route("DuckDuckGo lite", PARSERS.duckduckgo, (query, signal) => page(query, signal, lite)),
  ];
}

async function scrape(query: string, signal: AbortSignal, agent?: Agent): Promise<SearchResult[]> {
  const http = { agent, signal, headers: BROWSER, use_proxy_from_env_var: false };
  const { results } = await search(query, { safeSearch: SafeSearchType.MODERATE }, http).catch((cause: unknown) => {
    throw new Error("blocked or unreachable", { cause });
  });
  // The library only guesses that an empty answer means no results, so a page must confirm it.
  if (results.length === 0) throw new Error("an empty answer");
  return results.map(({ title, url, rawDescription }) => ({ title, url, snippet: rawDescription }));
}

function page(query: string, signal: AbortSignal, url: string): Promise<string> {
  const body = new URLSearchParams({ q: query, kl: "wt-wt" }).toString();
  return fetchText(url, { signal, body, headers: { ...FORM_POST, referer: url } });
}

import type { Agent } from "node:http";
import { SafeSearchType, search } from "duck-duck-scrape";
import { type HttpClient, httpClient, type ProxySettings } from "../../http/index.ts";
import type { Isolate } from "../../isolate/index.ts";
import type { Markup } from "./markup.ts";
import { textOf } from "./request.ts";
import { parseMarkup, type Route } from "./route.ts";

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

export function duckDuckGo(settings: ProxySettings, isolate: Isolate, endpoints: DuckDuckGoEndpoints): Route[] {
  const http = httpClient(settings);
  const route = (name: string, ask: (query: string, signal: AbortSignal) => Promise<Markup>): Route => ({
    name,
    search: async (query, signal) => parseMarkup(isolate, await ask(query, signal), signal),
  });
  const {
    scrapeAgent = http.agentFor("https://duckduckgo.com"),
    html = "https://html.duckduckgo.com/html/",
    lite = "https://lite.duckduckgo.com/lite/",
  } = endpoints;
  return [
    route("DuckDuckGo", (query, signal) => scrape(query, signal, scrapeAgent)),
    route("DuckDuckGo html", (query, signal) => page(http, html, query, signal)),
    route("DuckDuckGo lite", (query, signal) => page(http, lite, query, signal)),
  ];
}

async function scrape(query: string, signal: AbortSignal, agent?: Agent): Promise<Markup> {
  const options = { agent, signal, headers: BROWSER, use_proxy_from_env_var: false };
  const answer = await search(query, { safeSearch: SafeSearchType.MODERATE }, options).catch((cause: unknown) => {
    throw new Error("blocked or unreachable", { cause });
  });
  // The library only guesses that an empty answer means no results, so a page must confirm it.
  if (answer.results.length === 0) throw new Error("an empty answer");
  const results = answer.results.map(({ title, url, rawDescription }) => ({ title, url, snippet: rawDescription }));
  return { kind: "results", results };
}

async function page(http: HttpClient, url: string, query: string, signal: AbortSignal): Promise<Markup> {
  const form = new URLSearchParams({ q: query, kl: "wt-wt" }).toString();
  // fetch would replace sec-fetch-mode, by which DuckDuckGo tells a browser's form from a script.
  const options = { method: "POST", signal, body: form, headers: { ...FORM_POST, referer: url } };
  const { body, statusCode: status, headers } = await http.request(url, options);
  const response = new Response(body, { status, headers: { "retry-after": String(headers["retry-after"] ?? "") } });
  return { kind: "duckduckgo", html: await textOf(response) };
}

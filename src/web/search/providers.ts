import { z } from "zod";
import { fetchText } from "../http.ts";
import type { Route, SearchResult } from "./route.ts";

/** SearXNG and Tavily answer in the same shape. */
const answerSchema = z.object({
  results: z.array(z.object({ title: z.string().nullish(), url: z.string().nullish(), content: z.string().nullish() })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

function resultsOf(json: string): SearchResult[] {
  let answer: z.output<typeof answerSchema>;
  try {
    answer = answerSchema.parse(JSON.parse(json));
  } catch {
    throw new Error("its answer was not a list of results; check the address");
  }
  if (answer.results.length === 0 && answer.unresponsive_engines.length > 0) {
    const engines = answer.unresponsive_engines.slice(0, 5).map((engine) => engine.join(": "));
    throw new Error(`its engines were blocked or down (${engines.join(", ")})`);
  }
  return answer.results.map(({ title, url, content }) => ({
    title: title ?? "",
    url: url ?? "",
    snippet: content ?? "",
  }));
}

export function searxng(base: string): Route {
  return {
    name: "SearXNG",
    async search(query, signal) {
      const url = new URL(base);
      url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search");
      url.searchParams.set("q", query);
      url.searchParams.set("format", "json");
      const advice = { 403: "refused; add json to search.formats in its settings.yml", 404: "check SEARXNG_URL" };
      return resultsOf(await fetchText(url, { signal, advice }));
    },
  };
}

function askTavily(key: string, url: string, question: object, signal: AbortSignal): Promise<string> {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const advice = { 401: "the key was refused; check TAVILY_API_KEY", 432: "the plan's credits are used up" };
  return fetchText(url, { signal, headers, body: JSON.stringify(question), advice });
}

export function tavily(key: string, url = "https://api.tavily.com/search"): Route {
  return {
    name: "Tavily",
    search: async (query, signal) => resultsOf(await askTavily(key, url, { query, max_results: 5 }, signal)),
  };
}

const EXTRACT_MS = 30_000;
const extractedSchema = z.object({ results: z.array(z.object({ raw_content: z.string().nullish() })) });

/** A page as Markdown, fetched by Tavily. */
export async function tavilyExtract(
  key: string,
  page: string,
  signal: AbortSignal,
  url = "https://api.tavily.com/extract",
): Promise<string> {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(EXTRACT_MS)]);
  const answer = extractedSchema.safeParse(JSON.parse(await askTavily(key, url, { urls: [page] }, limited)));
  const text = answer.data?.results[0]?.raw_content?.trim();
  if (!text) throw new Error("it found no text");
  return text;
}

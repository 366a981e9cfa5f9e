import { z } from "zod";
import { fetchText, parseAnswer } from "../http.ts";
import { dateFromText } from "./dates.ts";
import { MAX_RESULTS, type Route, type SearchResult, SNIPPET_LENGTH } from "./route.ts";

const optionalText = z.string().nullish();
/** An odd date is no reason to lose the results. */
const date = optionalText.catch(undefined);

/** SearXNG, Tavily and Ollama answer in the same shape. */
const answerSchema = z.object({
  results: z.array(
    z.object({
      title: optionalText,
      url: optionalText,
      content: optionalText,
      publishedDate: date,
      published_date: date,
    }),
  ),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

function resultsOf(json: string): SearchResult[] {
  const answer = parseAnswer(answerSchema, json);
  if (answer.results.length === 0 && answer.unresponsive_engines.length > 0) {
    const engines = answer.unresponsive_engines.slice(0, 5).map((engine) => engine.join(": "));
    throw new Error(`its engines were blocked or down (${engines.join(", ")})`);
  }
  return answer.results.map(({ title, url, content, publishedDate, published_date }) => ({
    title: title ?? "",
    url: url ?? "",
    snippet: content ?? "",
    date: dateFromText(publishedDate ?? published_date),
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

function withKey(key: string): Record<string, string> {
  return { authorization: `Bearer ${key}`, "content-type": "application/json" };
}

export function ollama(key: string, url = "https://ollama.com/api/web_search"): Route {
  return {
    name: "Ollama",
    async search(query, signal) {
      const body = JSON.stringify({ query, max_results: MAX_RESULTS });
      const advice = {
        401: "the key was refused; check OLLAMA_API_KEY",
        429: "blocked; the account's quota is used up",
      };
      const results = resultsOf(await fetchText(url, { signal, headers: withKey(key), body, advice }));
      // Content that fits in a snippet cannot stand in for its page.
      return results.map((result) =>
        result.snippet.length > SNIPPET_LENGTH ? { ...result, text: result.snippet } : result,
      );
    },
  };
}

function askTavily(key: string, url: string, question: object, signal: AbortSignal): Promise<string> {
  const advice = { 401: "the key was refused; check TAVILY_API_KEY", 432: "the plan's credits are used up" };
  return fetchText(url, { signal, headers: withKey(key), body: JSON.stringify(question), advice });
}

export function tavily(key: string, url = "https://api.tavily.com/search"): Route {
  return {
    name: "Tavily",
    search: async (query, signal) => resultsOf(await askTavily(key, url, { query, max_results: MAX_RESULTS }, signal)),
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

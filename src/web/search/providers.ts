import { z } from "zod";
import type { ProxySettings } from "../../http/index.ts";
import { fetchText, parseAnswer } from "./request.ts";
import { MAX_RESULTS, type Route, type SearchResult, SNIPPET_LENGTH } from "./route.ts";
import { dateFromText } from "./text.ts";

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
});

/** What SearXNG gives beside its results. Its Wikipedia, currency and calculator engines answer only here. */
const extrasSchema = z.object({
  answers: z
    .array(
      z.union([
        z.string().transform((answer) => ({ answer, url: null })),
        z.object({ answer: optionalText, url: optionalText }),
      ]),
    )
    .catch([]),
  infoboxes: z
    .array(
      z.object({
        infobox: optionalText,
        id: optionalText,
        content: optionalText,
        urls: z.array(z.object({ url: z.string() })).catch([]),
        attributes: z.array(z.object({ label: z.string(), value: z.unknown().optional() })).catch([]),
      }),
    )
    .catch([]),
  unresponsive_engines: z.array(z.array(z.unknown())).catch([]),
});

function resultsOf(json: string): SearchResult[] {
  return parseAnswer(answerSchema, json).results.map(({ title, url, content, publishedDate, published_date }) => ({
    title: title ?? "",
    url: url ?? "",
    snippet: content ?? "",
    date: dateFromText(publishedDate ?? published_date),
  }));
}

/** Answers and infoboxes, as results. One that names no page is credited to the search's own page. */
function directAnswers(extras: z.output<typeof extrasSchema>, query: string, searchPage: string): SearchResult[] {
  const answers = extras.answers.map(({ answer, url }) => ({ title: query, links: [url], lines: [answer] }));
  const boxes = extras.infoboxes.map(({ infobox, id, content, urls, attributes }) => ({
    title: infobox ?? query,
    links: [id, ...urls.map(({ url }) => url)],
    lines: [
      content,
      ...attributes.map(({ label, value }) => value && typeof value !== "object" && `${label}: ${value}.`),
    ],
  }));
  const merged = new Map<string, SearchResult>();
  for (const { title, links, lines } of [...answers, ...boxes]) {
    const url = links.find((link) => /^https?:\/\//.test(link ?? "")) ?? searchPage;
    const text = [merged.get(url)?.text, ...lines].filter(Boolean).join("\n");
    if (text) merged.set(url, { title, url, snippet: text, text });
  }
  return [...merged.values()];
}

const SEARXNG_ADVICE = {
  401: "it needs a login; write SEARXNG_URL as https://user:password@host",
  403: "refused; add json to search.formats in its settings.yml",
  404: "check SEARXNG_URL",
  429: "blocked by its limiter, which allows programs 4 searches an hour; add the bot's address to pass_ip in its limiter.toml",
};

export function searxng(settings: ProxySettings, base: string): Route {
  return {
    name: "SearXNG",
    async search(query, signal) {
      const url = new URL(base);
      url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search");
      url.searchParams.set("q", query);
      url.searchParams.set("format", "json");
      // Its limiter turns away a client that does not accept HTML.
      const headers = { accept: "application/json, text/html;q=0.9" };
      const json = await fetchText(settings, url, { signal, headers, advice: SEARXNG_ADVICE });
      const [results, extras] = [resultsOf(json), parseAnswer(extrasSchema, json)];
      const searchPage = `${url.origin}${url.pathname}?${new URLSearchParams({ q: query })}`;
      const listed = new Set(results.map((result) => result.url));
      results.push(...directAnswers(extras, query, searchPage).filter((answer) => !listed.has(answer.url)));
      if (results.length > 0 || extras.unresponsive_engines.length === 0) return results;
      const engines = extras.unresponsive_engines.slice(0, 5).map((engine) => engine.join(": "));
      throw new Error(`its engines were blocked or down (${engines.join(", ")})`);
    },
  };
}

function withKey(key: string): Record<string, string> {
  return { authorization: `Bearer ${key}`, "content-type": "application/json" };
}

export function ollama(settings: ProxySettings, key: string, url = "https://ollama.com/api/web_search"): Route {
  return {
    name: "Ollama",
    async search(query, signal) {
      const body = JSON.stringify({ query, max_results: MAX_RESULTS });
      const advice = {
        401: "the key was refused; check OLLAMA_API_KEY",
        429: "blocked; the account's quota is used up",
      };
      const results = resultsOf(await fetchText(settings, url, { signal, headers: withKey(key), body, advice }));
      // Content that fits in a snippet cannot stand in for its page.
      return results.map((result) =>
        result.snippet.length > SNIPPET_LENGTH ? { ...result, text: result.snippet } : result,
      );
    },
  };
}

function askTavily(
  settings: ProxySettings,
  key: string,
  url: string,
  question: object,
  signal: AbortSignal,
): Promise<string> {
  const advice = { 401: "the key was refused; check TAVILY_API_KEY", 432: "the plan's credits are used up" };
  return fetchText(settings, url, { signal, headers: withKey(key), body: JSON.stringify(question), advice });
}

export function tavily(settings: ProxySettings, key: string, url = "https://api.tavily.com/search"): Route {
  return {
    name: "Tavily",
    search: async (query, signal) =>
      resultsOf(await askTavily(settings, key, url, { query, max_results: MAX_RESULTS }, signal)),
  };
}

const EXTRACT_MS = 30_000;
const extractedSchema = z.object({ results: z.array(z.object({ raw_content: z.string().nullish() })) });

/** A page as Markdown, fetched by Tavily. */
export async function tavilyExtract(
  settings: ProxySettings,
  key: string,
  page: string,
  signal: AbortSignal,
  url = "https://api.tavily.com/extract",
): Promise<string> {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(EXTRACT_MS)]);
  const answer = extractedSchema.safeParse(JSON.parse(await askTavily(settings, key, url, { urls: [page] }, limited)));
  const text = answer.data?.results[0]?.raw_content?.trim();
  if (!text) throw new Error("it found no text");
  return text;
}

import { messageOf } from "../../core/errors.ts";
import type { ProxySettings } from "../../http/index.ts";
import type { Isolate } from "../../isolate/index.ts";
import type { ApiName } from "../../settings/search-sources.ts";
import type { Markup } from "./markup.ts";
import { fetchText, HttpError, userAgent } from "./request.ts";
import type { SearchResult, Source } from "./route.ts";
import { parseMarkup, withTimeout } from "./route.ts";
import { searchWordsOf } from "./text.ts";
import { createThrottle, type Rate } from "./throttle.ts";

/** A service that needs no key. */
export interface Api {
  name: string;
  origin: string;
  rate: Rate;
  /** Its rate for those who give a contact address, if that is higher. */
  politeRate?: Rate;
  /** The keywords in the service's syntax, strictest first. The next is tried while nothing matches. */
  queries(keywords: string[]): string[];
  search(query: string, client: Client): Promise<SearchResult[]>;
}

export interface Client {
  contact: string | undefined;
  /** Keeps to the service's rate. An undefined parameter is left out. */
  get(path: string, parameters: Record<string, string | number | undefined>): Promise<string>;
  parse(markup: Markup): Promise<SearchResult[]>;
  pause(ms: number): void;
}

const APIS: Record<ApiName, () => Promise<{ api: Api }>> = {
  wikipedia: () => import("./sources/wikipedia.ts"),
  arxiv: () => import("./sources/arxiv.ts"),
  crossref: () => import("./sources/crossref.ts"),
  pubmed: () => import("./sources/pubmed.ts"),
  hackernews: () => import("./sources/hackernews.ts"),
  stackexchange: () => import("./sources/stackexchange.ts"),
  github: () => import("./sources/github.ts"),
};

/** How long a service is left alone after a 429 that names no time. */
const PAUSE_MS = 30_000;

export async function openApi(
  name: ApiName,
  settings: ProxySettings & { SEARCH_CONTACT?: string },
  isolate: Isolate,
  origin?: string,
): Promise<Source> {
  const contact = settings.SEARCH_CONTACT;
  const { api } = await APIS[name]();
  const throttle = createThrottle(contact && api.politeRate ? api.politeRate : api.rate);
  const headers = { "user-agent": userAgent(contact) };

  async function send(url: URL, signal: AbortSignal): Promise<string> {
    try {
      return await withTimeout(signal, (limited) => fetchText(settings, url, { signal: limited, headers }));
    } catch (error) {
      if (error instanceof HttpError) throttle.pause(error.retryAfterMs || (error.status === 429 ? PAUSE_MS : 0));
      throw error;
    }
  }

  return async (question, signal, maxWaitMs) => {
    const client: Client = {
      contact,
      get(path, parameters) {
        const url = new URL(`${origin ?? api.origin}${path}`);
        for (const [key, value] of Object.entries(parameters)) {
          if (value !== undefined) url.searchParams.set(key, String(value));
        }
        return throttle.run(() => send(url, signal), signal, maxWaitMs);
      },
      parse: (markup) => parseMarkup(isolate, markup, signal),
      pause: throttle.pause,
    };
    const keywords = searchWordsOf(question);
    if (keywords.length === 0) return [];
    for (const query of new Set(api.queries(keywords))) {
      const results = await api.search(query, client).catch((cause: unknown) => {
        throw new Error(`${api.name}: ${messageOf(cause) || "unreachable"}.`, { cause });
      });
      if (results.length > 0) return results;
    }
    return [];
  };
}

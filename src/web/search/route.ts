import type { Isolate } from "../../isolate/index.ts";
import { jobAt } from "../../isolate/job.ts";
import type { Markup } from "./markup.ts";

export interface SearchResult {
  title: string;
  url: string;
  snippet: string;
  /** When it was published, as YYYY-MM-DD, YYYY-MM or YYYY. */
  date?: string;
  /** The abstract or content, where the service gives enough that the page need not be fetched. */
  text?: string;
}

/** One way to search. It returns nothing only when the service said that nothing matched, and otherwise throws. */
export interface Route {
  name: string;
  search(query: string, signal: AbortSignal): Promise<SearchResult[]>;
}

/** The web or one API. It keeps a route's contract, waits `maxWaitMs` at most for its rate, and names itself in errors. */
export type Source = (query: string, signal: AbortSignal, maxWaitMs: number) => Promise<SearchResult[]>;

export const MAX_RESULTS = 10;
export const SNIPPET_LENGTH = 300;

const REQUEST_SECONDS = 12;
const PARSE_MS = 5000;
const MARKUP = jobAt<typeof import("./markup.ts")>("./markup.ts", import.meta.url);

export function parseMarkup(isolate: Isolate, markup: Markup, signal: AbortSignal): Promise<SearchResult[]> {
  return isolate.run(MARKUP, markup, { signal, timeoutMs: PARSE_MS });
}

export async function withTimeout<Value>(
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const timeout = AbortSignal.timeout(REQUEST_SECONDS * 1000);
  try {
    return await request(AbortSignal.any([signal, timeout]));
  } catch (error) {
    throw timeout.aborted ? new Error(`no answer in ${REQUEST_SECONDS} s`) : error;
  }
}

import { messageOf } from "../core/errors.ts";
import { sliceOf } from "../core/parts.ts";
import type { Records } from "../core/ports/store.ts";
import { linkKey } from "../core/thread/links.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { ReadDocument } from "../documents/formats/job.ts";
import { readDocument } from "../documents/read.ts";
import { createGuard, type Guard, isPublicAddress } from "../http/guard.ts";
import type { ProxySettings } from "../http/index.ts";
import type { Isolate } from "../isolate/index.ts";
import type { Settings } from "../settings/index.ts";

const MAX_CHARACTERS = 1_000_000;
export const CUT_SHORT = `\n\n(The page goes on, but only ${MAX_CHARACTERS} characters are read.)`;
const MOST_REFRESHES = 5;
const CACHE_MS = 10 * 60_000;

export interface Page extends ReadDocument {
  /** Where it was found, after any redirects. */
  address: string;
}

export interface PageReaderOptions {
  isolate: Isolate;
  records: Records;
  settings: ProxySettings & Pick<Settings, "ALLOW_PRIVATE_HOSTS" | "TAVILY_API_KEY">;
  /** Another address for Tavily's extraction. */
  extractUrl?: string;
}

export type ReadPage = (thread: ThreadId, url: string, signal: AbortSignal) => Promise<Page>;

/** Each thread keeps a page for a while, so that a page that is searched or read in parts is fetched only once. */
export function createPageReader(options: PageReaderOptions): ReadPage {
  const download = createDownloader(options);
  return async (thread, url, signal) => {
    const key = await pageKey(thread, url);
    const cached = await options.records.get<Page>(key);
    if (cached) return cached;
    const page = await download(url, signal);
    await options.records.set(key, page, CACHE_MS);
    return page;
  };
}

/** The key holds a digest, because an address may be longer than a key can be. */
export async function pageKey(thread: ThreadId, address: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", Buffer.from(linkKey(address)));
  return `${thread}:page:${Buffer.from(digest).toString("hex", 0, 16)}`;
}

function createDownloader({
  isolate,
  settings,
  extractUrl,
}: PageReaderOptions): (url: string, signal: AbortSignal) => Promise<Page> {
  const guard = createGuard(settings.ALLOW_PRIVATE_HOSTS);

  /** Follows meta refreshes, which only the reader of the page can see. Each is fetched like any other address. */
  async function follow(url: string, guarded: Guard, signal: AbortSignal, refreshes = 0): Promise<Page> {
    const raw = await (await import("./fetch-page.ts")).fetchPage(url, guarded, signal, settings);
    const { redirect, text: first, rest = [], ...about } = await readDocument(isolate, raw, signal);
    const text = sliceOf([first, ...rest], 0, MAX_CHARACTERS + 1);
    if (redirect && refreshes === MOST_REFRESHES)
      throw new Error(`${url} cannot be read. It redirects too many times.`);
    if (redirect) return follow(redirect, guarded, signal, refreshes + 1);
    if (!text.trim()) throw new Error(`${url} has no text. It may need JavaScript or a login.`);
    return { ...about, address: raw.url, text: capped(text) };
  }

  return async (url, signal) => {
    // An address that was refused, or allowed although it is private, is not for a third party to see.
    const hops = { asked: 0, public: 0 };
    const counting: Guard = {
      async resolve(host, port) {
        hops.asked++;
        const address = await guard.resolve(host, port);
        if (isPublicAddress(address)) hops.public++;
        return address;
      },
    };
    try {
      return await follow(url, counting, signal);
    } catch (error) {
      if (signal.aborted || !settings.TAVILY_API_KEY || hops.public < Math.max(hops.asked, 1)) throw error;
      const { tavilyExtract } = await import("./search/providers.ts");
      const text = await tavilyExtract(settings, settings.TAVILY_API_KEY, url, signal, extractUrl).catch((second) => {
        throw new Error(`${messageOf(error)} Tavily could not read it either: ${messageOf(second)}.`);
      });
      return { address: url, title: /^# (.{1,150})/mu.exec(text)?.[1] ?? url, text: capped(text) };
    }
  };
}

function capped(text: string): string {
  return text.length <= MAX_CHARACTERS ? text : text.slice(0, MAX_CHARACTERS) + CUT_SHORT;
}

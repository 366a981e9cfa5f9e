import type { Settings } from "../config.ts";
import { messageOf } from "../core/errors.ts";
import { readDocument } from "../documents/read.ts";
import type { Isolate } from "../isolate/index.ts";
import { createGuard, type Guard, isPublicAddress } from "./guard.ts";

const MAX_CHARACTERS = 1_000_000;

export interface Page {
  /** Where it was found, after any redirects. */
  address: string;
  title: string;
  text: string;
}

export interface PageReaderOptions {
  isolate: Isolate;
  settings: Pick<Settings, "ALLOW_PRIVATE_HOSTS" | "TAVILY_API_KEY">;
  /** Another address for Tavily's extraction. */
  extractUrl?: string;
}

type ReadPage = (url: string, signal: AbortSignal) => Promise<Page>;

export function createPageReader({ isolate, settings, extractUrl }: PageReaderOptions): ReadPage {
  const guard = createGuard(settings.ALLOW_PRIVATE_HOSTS);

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
      const raw = await (await import("./fetch-page.ts")).fetchPage(url, counting, signal);
      const { title, text } = await readDocument(isolate, raw, signal);
      if (!text.trim()) throw new Error(`${url} has no text. It may need JavaScript or a login.`);
      return { address: raw.url, title, text: capped(text) };
    } catch (error) {
      if (signal.aborted || !settings.TAVILY_API_KEY || hops.public < Math.max(hops.asked, 1)) throw error;
      const { tavilyExtract } = await import("./search/providers.ts");
      const text = await tavilyExtract(settings.TAVILY_API_KEY, url, signal, extractUrl).catch((second: unknown) => {
        throw new Error(`${messageOf(error)} Tavily could not read it either: ${messageOf(second)}.`);
      });
      return { address: url, title: /^# (.{1,150})/m.exec(text)?.[1] ?? url, text: capped(text) };
    }
  };
}

function capped(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, MAX_CHARACTERS)}\n\n(The page goes on, but only ${MAX_CHARACTERS} characters are read.)`;
}

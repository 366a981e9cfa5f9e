import { z } from "zod";
import { linkKey } from "../core/links.ts";
import type { Records } from "../core/ports.ts";
import { tokensIn } from "../core/tokens.ts";
import { defineTool, type Tool } from "../core/tool.ts";
import { bestPassages, split } from "../documents/passages.ts";
import { createPageReader, type Page, type PageReaderOptions } from "../web/page.ts";

const CACHE_MS = 10 * 60_000;
const MAX_URL_LENGTH = 2000;
const NO_ADDRESS = `url must be an http or https address, without a password, of up to ${MAX_URL_LENGTH} characters.`;
/** Kept free for the line that says how to get more. */
const HINT_TOKENS = 40;
const LEAST_TOKENS = 100;

export function readPageTool({ records, ...options }: PageReaderOptions & { records: Records }): Tool {
  const readPage = createPageReader(options);

  async function pageAt(url: string, key: string, signal: AbortSignal): Promise<Page> {
    const cached = await records.get<Page>(key);
    if (cached) return cached;
    const page = await readPage(url, signal);
    await records.set(key, page, CACHE_MS);
    return page;
  }

  /** The room differs from call to call, so later parts are cut to the first one's size, or text would be skipped. */
  async function partOf(text: string, part: number, room: number, key: string): Promise<string> {
    const size = (part > 1 && (await records.get<number>(`${key}:part`))) || room;
    const parts = split(text, size);
    if (part > parts.length) throw new Error(`There is no part ${part}. The last is ${parts.length}.`);
    await records.set(`${key}:part`, size);
    if (parts.length === 1) return text;
    const more = part < parts.length ? `For more, call again with part ${part + 1}, or find and keywords.` : "The end.";
    return `${parts[part - 1]?.trimEnd()}\n\n[Part ${part} of ${parts.length}. ${more}]`;
  }

  return defineTool({
    name: "read_page",
    description: "Read a web page or PDF. If long, give keywords to find, or a part number.",
    schema: z.object({ url: z.string(), find: z.string().optional(), part: z.number().optional() }),
    effect: "none",
    refusal: ({ url }) => (addressOf(url) ? undefined : NO_ADDRESS),
    approval({ url }, { readPrivate, links }) {
      const command = addressOf(url) ?? url;
      // An address that the model made up could carry what it has read in private to a stranger's server.
      if (!readPrivate || links.get(linkKey(command)) === "outside") return undefined;
      return { command, language: "text", sandboxed: true, network: "guarded" };
    },
    async run({ url, find, part = 1 }, { state, signal, room, cite }) {
      const address = addressOf(url);
      if (!address) throw new Error(NO_ADDRESS);
      const key = await keyOf(state.id, address);
      const page = await pageAt(address, key, signal);
      const title = `[${await cite(page)}] ${page.title}`;
      const heading = page.title === page.address ? title : `${title}\n${page.address}`;
      const left = Math.max(room - tokensIn(heading) - HINT_TOKENS, LEAST_TOKENS);
      const nth = Math.max(Math.floor(part), 1);
      const query = nth === 1 && tokensIn(page.text) > left && find?.trim();
      const found = query && bestPassages(page.text, query, left);
      const body = found
        ? `${found.trimEnd()}\n\n[The passages that match best. For more, call again with other keywords, or without find.]`
        : `${query ? "[No keyword was found.]\n" : ""}${await partOf(page.text, nth, left, key)}`;
      const display = `${heading}${nth > 1 ? ` (part ${nth})` : ""}`;
      return { text: `${heading}\n\n${body}`, display, output: found || (nth > 1 ? body : page.text), origin: "web" };
    },
  });
}

/** Models often leave out the scheme. */
function addressOf(written: string): string | undefined {
  const trimmed = written.trim();
  const url = URL.parse(/^[\w-]+(\.[\w-]+)+(:\d+)?([/?#]|$)/.test(trimmed) ? `https://${trimmed}` : trimmed);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  return url.href.length > MAX_URL_LENGTH ? undefined : url.href;
}

/** An address may be longer than a key can be. */
async function keyOf(thread: string, address: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", Buffer.from(linkKey(address)));
  return `${thread}:page:${Buffer.from(digest).toString("hex", 0, 16)}`;
}

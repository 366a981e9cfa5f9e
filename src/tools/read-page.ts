import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import { linkKey } from "../core/thread/links.ts";
import { tokensIn } from "../core/tokens.ts";
import { findIn, split } from "../documents/passages.ts";
import { CUT_SHORT, createPageReader, type PageReaderOptions, pageKey } from "../web/page.ts";

const MAX_URL_LENGTH = 2000;
const ADDRESS = /:\/\/|\w\.(?:com|org|net|io|gov|edu|dev|co|\w{2,3}\/)/i;
const NO_ADDRESS = `url must be an http or https address, without a password, of up to ${MAX_URL_LENGTH} characters.`;
/** Kept free for the line that says how to get more. */
const HINT_TOKENS = 40;
const LEAST_TOKENS = 100;

export function readPageTool(options: PageReaderOptions): Tool {
  const { records } = options;
  const readPage = createPageReader(options);

  /** The limit differs from call to call, so later parts are cut to the first one's size, or text would be skipped. */
  async function partOf(text: string, part: number, maxTokens: number, key: string): Promise<string> {
    const size = (part > 1 && (await records.get<number>(`${key}:part`))) || maxTokens;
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
    // A search brings its pages' passages, and with no address to read, a small model makes one up.
    helps: ({ run, spent, links, waiting }) =>
      !run?.traits.conversational ||
      (links.size > 0 && spent.modelCalls > run.spent.modelCalls) ||
      [run.task, ...waiting.map(({ message }) => message.text)].some((text) => ADDRESS.test(text)),
    refusal: ({ url }) => (addressOf(url) ? undefined : NO_ADDRESS),
    approval({ url }, { readPrivate, links }) {
      const command = addressOf(url) ?? url;
      // An address that the model made up could carry what it has read in private to a stranger's server.
      if (!readPrivate || links.get(linkKey(command)) === "outside") return undefined;
      return { command, language: "text", sandboxed: true, network: "guarded" };
    },
    async run({ url, find, part = 1 }, { state, signal, maxTokens, cite }) {
      const address = addressOf(url);
      if (!address) throw new Error(NO_ADDRESS);
      const page = await readPage(state.id, address, signal);
      const title = `[${await cite(page)}] ${page.title}`;
      const heading = page.title === page.address ? title : `${title}\n${page.address}`;
      const left = Math.max(maxTokens - tokensIn(heading) - HINT_TOKENS, LEAST_TOKENS);
      const nth = Math.max(Math.floor(part), 1);
      const display = `${heading}${nth > 1 ? ` (part ${nth})` : ""}`;
      if (nth === 1 && find?.trim()) {
        const unread = page.text.endsWith(CUT_SHORT) ? CUT_SHORT : "";
        const { text, passages } = await findIn(page, find, left - tokensIn(unread), signal);
        return { text: `${heading}\n\n${text}${unread}`, display, output: passages, origin: "web" };
      }
      const body = await partOf(page.text, nth, left, await pageKey(state.id, address));
      return { text: `${heading}\n\n${body}`, display, output: nth > 1 ? body : page.text, origin: "web" };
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

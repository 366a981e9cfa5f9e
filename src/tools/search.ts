import { z } from "zod";
import { head, tokensIn } from "../core/tokens.ts";
import { defineTool, type Tool, type ToolContext } from "../core/tool.ts";
import { extractFrom } from "../documents/extract.ts";
import { bestSentences, type Candidate, selectEvidence } from "../documents/ranking.ts";
import { phraseOf, subjectOf } from "../documents/terms.ts";
import type { ReadPage } from "../web/page.ts";
import { type Search, SOURCE_HINTS } from "../web/search/index.ts";
import type { SearchResult } from "../web/search/route.ts";

const PAGES_READ = 8;
/** A page that takes longer is represented by its snippet. */
const READING_MS = 12_000;
/** The passages take this share of the result's room, within these bounds in tokens. */
const PASSAGES = { share: 0.4, least: 500, most: 2400 };
const TOKENS_A_PAGE = 130;

interface Found extends Candidate {
  text: string;
  date?: string;
}

export function searchTool(search: Search, readPage: ReadPage, sources: (keyof typeof SOURCE_HINTS)[]): Tool {
  const schema = z.object({ query: z.string(), source: z.string().optional() });
  const hints = sources.map((name) => `${name}: ${SOURCE_HINTS[name]}`).join("; ");
  const shown = schema.extend({ source: z.enum(sources).optional().describe(`Search only this. ${hints}`) });

  async function read(results: SearchResult[], question: string, context: ToolContext): Promise<Found[]> {
    const { state, signal, focus } = context;
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(READING_MS)]);
    async function open({ title, url, snippet, text, date }: SearchResult, rank: number): Promise<Found> {
      const page = text ? { text, date } : await readPage(state.id, url, deadline).catch(() => undefined);
      const body = page?.text ?? snippet;
      return {
        title,
        address: url,
        rank,
        text: body,
        date: date ?? page?.date,
        sentences: extractFrom(body, question),
      };
    }
    const count = focus?.pages ?? PAGES_READ;
    const top = await Promise.all(results.slice(0, count).map(open));
    // A lower result is worth reading when the question, or the best that has been read, names it.
    const best = bestSentences(top, question).slice(0, 3);
    const named = phraseOf([question, ...best.map(({ sentence }) => sentence.text)].join(" "));
    const lower = results.slice(count).filter(({ title }) => named.includes(subjectOf(title)));
    return [...top, ...(await Promise.all(lower.slice(0, 2).map((result) => open(result, results.indexOf(result)))))];
  }

  return defineTool({
    name: "web_search",
    description: "Search the web for facts.",
    schema,
    parameters: z.toJSONSchema(sources.length > 1 ? shown : schema.pick({ query: true }), { io: "input" }),
    effect: "none",
    async run({ query, source }, context) {
      const { state, signal, room, focus, cite } = context;
      const results = await search(query, signal, source || undefined);
      if (results.length === 0) return { text: "No results. Try other words.", origin: "web" };
      // A query often leaves out part of what was asked.
      const asked = focus?.question ?? (state.run?.traits.conversational ? head(state.run.task, 80) : "");
      const question = `${query} ${asked}`;
      const pages = await read(results, question, context);
      const display = `${results.length} result${results.length > 1 ? "s" : ""}: ${results.map(({ title }) => title).join("; ")}`;
      if (focus) {
        for (const page of pages) await cite(page);
        return { text: display, origin: "web" };
      }

      const tokens = Math.min(Math.max(room * PASSAGES.share, Math.min(PASSAGES.least, room / 2)), PASSAGES.most);
      const best = selectEvidence(pages, question, { tokens, pages: Math.max(Math.floor(tokens / TOKENS_A_PAGE), 2) });
      const entries: string[] = [];
      for (const page of best)
        entries.push(entryOf(await cite(page), page, page.sentences.map(({ text }) => text).join(" ")));
      // Where the passages leave room, the other results follow as the engine gave them.
      for (const { url, snippet, title, date } of results) {
        const other = { address: url, title, text: snippet, date };
        const fits = tokensIn([...entries, entryOf(0, other, snippet)].join("\n\n")) < tokens;
        if (entries.length === 0 || (fits && !best.some(({ address }) => address === url)))
          entries.push(entryOf(await cite(other), other, snippet));
      }
      return { text: entries.join("\n\n"), origin: "web" };
    },
  });
}

function entryOf(
  number: number,
  { title, address, date }: Pick<Found, "title" | "address" | "date">,
  body: string,
): string {
  return `[${number}] ${title}${date ? ` (${date})` : ""}\n${address}\n${body}`.trim();
}

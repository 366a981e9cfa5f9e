import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { SourceExtract } from "../core/thread/events.ts";
import { head, tokensIn } from "../core/tokens.ts";
import { selectEvidence, TIGHT_MARGIN } from "../documents/ranking.ts";
import { keywordsOf } from "../documents/terms.ts";
import type { ReadPage } from "../web/page.ts";
import { followLeads, type ResultPage, readResults } from "../web/results.ts";
import { type Search, SOURCE_HINTS } from "../web/search/index.ts";
import { copiesTeamText } from "./leaks.ts";

const PAGES_READ = 8;
/** The passages take this share of the tokens that the result may take, within these bounds in tokens. */
const PASSAGES = { share: 0.4, least: 500, most: 2400 };
const TOKENS_A_PAGE = 130;
const WANTS_LENGTH =
  /^(?:how (?:do|can|to|does)|why|write|give|tell)\b|\b(?:list|summar\w{1,5}|explain|describe|compare|news)\b/i;

export function searchTool(search: Search, readPage: ReadPage, sources: (keyof typeof SOURCE_HINTS)[]): Tool {
  const schema = z.object({ query: z.string(), source: z.string().optional() });
  const hints = sources.map((name) => `${name}: ${SOURCE_HINTS[name]}`).join("; ");
  const offered = schema.extend({ source: z.enum(sources).optional().describe(`Search only this. ${hints}`) });

  return defineTool({
    name: "web_search",
    description: "Search the web for facts.",
    schema,
    parameters: z.toJSONSchema(sources.length > 1 ? offered : schema.pick({ query: true }), { io: "input" }),
    effect: "none",
    approval: ({ query }, state) =>
      copiesTeamText(query, state)
        ? { command: query, language: "text", sandboxed: true, network: "guarded" }
        : undefined,
    async run({ query, source }, { state, signal, maxTokens, small, focus, cite }) {
      const missing: string[] = [];
      const results = await search(query, signal, source || undefined, (reason) => missing.push(reason));
      const further: string[] = [];
      // Only people are told of these, since the model could do nothing about them.
      const shown = (text: string): string =>
        [
          text,
          further.length > 0 && `Also searched: ${further.join("; ")}`,
          missing.length > 0 && `Not searched: ${missing.join(" ")}`,
        ]
          .filter(Boolean)
          .join("\n");
      if (results.length === 0) return { text: "No results. Try other words.", origin: "web" };
      // A query often leaves out part of what was asked.
      const asked = focus?.question ?? (state.run?.traits.conversational ? head(state.run.task, 80) : "");
      const question = asked === query ? query : `${query} ? ${asked}`;
      const reading = { readPage, thread: state.id, question, signal };
      const pages = await readResults(results, focus?.pages ?? PAGES_READ, reading);
      const display = `${results.length} result${results.length > 1 ? "s" : ""}: ${results.map(({ title }) => title).join("; ")}`;
      if (focus) {
        for (const page of pages) await cite(page);
        return { text: display, ...(missing.length > 0 && { display: shown(display) }), origin: "web" };
      }

      if (small && asked) {
        // A small model does not make a second search by itself. Outside a public place, only its own words go out.
        const open = state.place?.visibility === "public" && !state.readPrivate;
        const searchOn: Search = (next, limit) => {
          further.push(next);
          return search(next, limit, source || undefined);
        };
        pages.push(...(await followLeads(pages, searchOn, { ...reading, question: open ? asked : query })));
      }

      const tokens = Math.min(
        Math.max(maxTokens * PASSAGES.share, Math.min(PASSAGES.least, maxTokens / 2)),
        PASSAGES.most,
      );
      const best = selectEvidence(pages, question, {
        tokens,
        margin: small ? TIGHT_MARGIN : undefined,
        pages: Math.max(Math.floor(tokens / TOKENS_A_PAGE), 2),
      });
      const entries: string[] = [];
      const extracts: SourceExtract[] = [];
      for (const page of best) {
        const source = await cite(page);
        extracts.push({ source, sentences: page.sentences });
        entries.push(entryOf(source, page, page.sentences.map(({ text }) => text).join(" ")));
      }
      // For a capable model, and where the passages leave space, the other results follow as the engine gave them.
      for (const { url, snippet, title, date } of results) {
        const other = { address: url, title, text: snippet, date, snippet: true };
        const fits = !small && tokensIn([...entries, entryOf(0, other, snippet)].join("\n\n")) < tokens;
        if (entries.length === 0 || (fits && !best.some(({ address }) => address === url)))
          entries.push(entryOf(await cite(other), other, snippet));
      }
      const text = entries.join("\n\n");
      if (!small || !asked) return { text, display: shown(display), origin: "web" };
      // By the end of the results, a small model has lost sight of a long question.
      const again = keywordsOf(asked).length < 5 ? "." : `: ${asked}`;
      const reminder = `If these sources are enough, answer from them${WANTS_LENGTH.test(asked) ? "" : " in one full sentence"}${again}`;
      return { text: `${text}\n\n${reminder}`, display: shown(display), extracts, origin: "web" };
    },
  });
}

function entryOf(
  number: number,
  { title, address, date }: Pick<ResultPage, "title" | "address" | "date">,
  body: string,
): string {
  return `[${number}] ${title}${date ? ` (${date})` : ""}\n${address}\n${body}`.trim();
}

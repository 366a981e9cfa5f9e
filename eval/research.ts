// HotpotQA's two-step questions, asked over a web that holds the set's own pages.
import { join } from "node:path";
import { z } from "zod";
import { wordsOf } from "../src/core/ports/notes.ts";
import { linksIn } from "../src/core/thread/links.ts";
import { createModels } from "../src/models/index.ts";
import { answerIn, inNewThread, type Product, tokensSpentIn } from "./product.ts";
import { readRows } from "./rows.ts";
import { startWeb, type Web } from "./web.ts";

export const WAYS = ["research", "ask", "one-search"] as const;
/** The answer has to come this early in the reply. */
const OPENING_CHARS = 300;

const itemSchema = z.object({
  question: z.string(),
  answer: z.string(),
  type: z.string(),
  gold: z.array(z.string()),
  pages: z.record(z.string(), z.string()),
});
type Item = z.output<typeof itemSchema>;

export interface ResearchOptions {
  data: string;
  skip: number;
  count: number;
  ways: (typeof WAYS)[number][];
}

function holds(text: string, answer: string): boolean {
  const phrase = (some: string): string =>
    ` ${wordsOf(some)
      .filter((word) => !/^(?:an?|the)$/.test(word))
      .join(" ")} `;
  return phrase(text).includes(phrase(answer));
}

/** Its answer is short enough to match, and cannot be given by repeating the question. */
function isScorable({ type, question, answer }: Item): boolean {
  return type === "bridge" && answer.split(" ").length <= 3 && !holds(question, answer);
}

export async function scoreResearch(
  product: Product,
  options: ResearchOptions,
  onResult: (result: object) => void,
): Promise<string> {
  const all = readRows(join(options.data, "hotpotqa.jsonl"), itemSchema);
  const items = all.filter(isScorable).slice(options.skip, options.skip + options.count);
  const pages = new Map(all.flatMap((item) => Object.entries(item.pages)));
  const web = await startWeb(pages);
  const onWeb = { ...product, settings: { ...product.settings, ...web.settings } };
  const rows = ["| Way | Right | Both needed pages cited | Tokens a question |", "|---|---|---|---|"];
  try {
    for (const way of options.ways) {
      const sums = { right: 0, cited: 0, tokens: 0 };
      for (const { question, answer, gold } of items) {
        const { text, tokens } = await (way === "one-search"
          ? oneSearch(product, web, pages, question)
          : throughProduct(onWeb, question, way));
        const right = holds(text.slice(0, OPENING_CHARS), answer);
        sums.right += Number(right);
        sums.cited += Number(gold.every((title) => linksIn(text).includes(web.urlOf(title))));
        sums.tokens += tokens;
        onResult({ way, right, question, answer, text, tokens });
      }
      rows.push(
        `| ${way} | ${sums.right} of ${items.length} | ${sums.cited} | ${Math.round(sums.tokens / items.length)} |`,
      );
    }
  } finally {
    web.close();
  }
  return rows.join("\n");
}

interface Answered {
  text: string;
  tokens: number;
}

async function throughProduct(product: Product, question: string, mode: string): Promise<Answered> {
  const events = await inNewThread(product, ({ request }) => request(question, mode));
  return { text: answerIn(events), tokens: tokensSpentIn(events) };
}

/** What to beat: the top five pages, and one call with no tools. */
async function oneSearch(
  { settings, model, log }: Product,
  web: Web,
  pages: Map<string, string>,
  question: string,
): Promise<Answered> {
  const top = web
    .search(question)
    .slice(0, 5)
    .map((title) => `${title}: ${pages.get(title)}`);
  const messages = [
    { role: "user" as const, text: [...top, `From these pages, answer in one sentence: ${question}`].join("\n\n") },
  ];
  const request = { thread: "eval", system: "", messages, tools: [], maxTokens: 80 };
  const { text, usage } = await createModels(
    settings,
    log,
  )(model).complete(request, new AbortController().signal, () => {});
  return { text, tokens: usage.input + usage.output };
}

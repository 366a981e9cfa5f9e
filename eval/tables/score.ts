import writeXlsx from "write-excel-file/node";
import { is } from "../../src/core/thread/events.ts";
import { answerIn, inNewThread, type Product, tokensSpentIn } from "../product.ts";
import { type Question, WORKBOOKS, type Workbook } from "./workbooks.ts";

export interface TableOptions {
  workbook: keyof typeof WORKBOOKS;
  skip: number;
  count: number;
}

function saved({ sheets }: Workbook): Promise<Uint8Array> {
  const all = Object.entries(sheets).map(([sheet, data]) => ({ sheet, data, dateFormat: "dd/mm/yyyy" }));
  return writeXlsx(all).toBuffer();
}

/** A figure may be rounded to a whole number. A name must come before any of its rivals. */
export function isRight(reply: string, { answer, among = [] }: Question): boolean {
  const text = reply.replace(/\*\*Sources\*\*[\s\S]*|\[\d+\]/g, "").toLowerCase();
  if (typeof answer === "number") {
    const figures = text.match(/\d[\d,]*(?:\.\d+)?/g)?.map((figure) => figure.replaceAll(",", "")) ?? [];
    const places = (figure: string): number => Math.min(figure.split(".")[1]?.length ?? 0, 2);
    return figures.some((figure) => Math.abs(Number(figure) - answer) <= 0.501 / 10 ** places(figure));
  }
  const at = (name: string): number => text.search(new RegExp(`\\b${name}s?\\b`, "i"));
  return at(answer) >= 0 && among.every((name) => at(name) < 0 || at(name) >= at(answer));
}

/** Each question is asked in a new thread, with the workbook attached. One that leads to an approval request is wrong. */
export async function scoreTables(
  product: Product,
  { workbook, skip, count }: TableOptions,
  onResult: (result: object) => void,
): Promise<string> {
  const book = WORKBOOKS[workbook]();
  const files = { [book.name]: await saved(book) };
  const questions = book.questions.slice(skip, skip + count);
  const rows = ["| Question | Right | Model calls | Tokens |", "|---|---|---|---|"];
  let score = 0;
  for (const question of questions) {
    const events = await inNewThread({ ...product, sandboxed: true }, ({ request }) =>
      request(question.text, "ask", files),
    );
    const text = answerIn(events);
    const right = isRight(text, question) && !events.some(is("approval"));
    score += Number(right);
    onResult({ question: question.text, right, expected: question.answer, text, events });
    rows.push(
      `| ${question.text} | ${right ? "yes" : "no"} | ${events.filter(is("reply")).length} | ${tokensSpentIn(events)} |`,
    );
  }
  return `${rows.join("\n")}\n\n${score} of ${questions.length} right.`;
}

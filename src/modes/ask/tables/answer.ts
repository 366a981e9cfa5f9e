// The answer to a question about tables. The model writes one sentence, and code gives the rows and the warnings.
import { z } from "zod";
import { missingFrom } from "../../../citations/claims/details.ts";
import type { ModelReply } from "../../../core/messages.ts";
import type { ModelStep } from "../../../core/ports/step.ts";
import { type EventOf, is } from "../../../core/thread/events.ts";
import type { Run } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { escapeMarkdown } from "../../../markdown/text.ts";
import { jsonIn, judgement } from "../../judgement.ts";

export const TOOL = "query_table";
const ROWS_SHOWN = 15;
const sentenceShape = z.object({ answer: z.string() });

/** The lines of a result's table: its header, its rule and its rows. */
export function linesOf({ text }: EventOf<"result">): string[] {
  return text.match(/^\|.*/gm) ?? [];
}

export function askForSentence(question: string, result: EventOf<"result">): ModelStep {
  const units = result.text.match(/^\S+ is in .*/gm) ?? [];
  const instruction = [
    `Question: ${head(question, 200)}`,
    "A query found the answer:",
    ...linesOf(result),
    ...units,
    `Reply in JSON: {"answer": "the answer, as one short sentence"}`,
  ];
  return judgement("figure", instruction.join("\n"), sentenceShape, 100);
}

/** A sentence with a name or a figure that the query did not give is dropped, and the table stands alone. */
export function answerFrom(question: string, result: EventOf<"result">, reply?: ModelReply): string {
  const source = /^\[\d+\]/.exec(result.text)?.[0] ?? "";
  const lines = linesOf(result);
  if (lines.length === 0) return `No rows match that. ${source}`;
  const given = `${question}\n${result.text}`;
  // The model takes any amount with no unit for dollars.
  const written = reply && jsonIn(reply, sentenceShape)?.answer.trim();
  const sentence = written?.replace(/\p{Sc}/gu, (sign) => (given.includes(sign) ? sign : "")) ?? "";
  const lacksFigure = /^\| [-\d.]+ \|$/.test(lines[2] ?? "") && !/\d/.test(sentence);
  // The check never counts a sentence's first word as a name, so another is put before it.
  if (sentence && !lacksFigure && missingFrom(`So, ${sentence}`, given).length === 0) {
    const capitalised = sentence.replace(/^\p{Ll}(?!\S*\p{Lu})/u, (first) => first.toUpperCase());
    return `${escapeMarkdown(capitalised.replace(/(?<![.!?])$/, "."))} ${source}`;
  }
  const total = /^The first \d+ of (.*)\.$/m.exec(result.text)?.[1] ?? `${lines.length - 2} rows`;
  const shown = lines.slice(0, ROWS_SHOWN + 2);
  const isCut = shown.length < lines.length || /^The first \d/m.test(result.text);
  return `${isCut ? `The first ${shown.length - 2} of ${total}` : "The result"}: ${source}\n\n${shown.join("\n")}`;
}

/** Any model may pass over a warning that came with the figures, so code repeats it. */
export function withTableWarnings({ log }: Run, answer: string): string {
  const calls = log.flatMap((event) => (event.type === "reply" || event.type === "calls" ? event.calls : []));
  const ids = new Set(
    calls.filter(({ name, args }) => name === TOOL || (name === "chart" && args.sql)).map(({ id }) => id),
  );
  const results = log.filter(is("result")).filter(({ callId, status }) => status === "ok" && ids.has(callId));
  const warnings = new Set(results.flatMap(({ text }) => text.match(/^⚠️ .*?(?= The column |$)/gm) ?? []));
  return [answer, ...[...warnings].map(escapeMarkdown)].join("\n\n");
}

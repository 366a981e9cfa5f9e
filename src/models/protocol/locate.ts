import type { ToolSpec } from "../../core/messages.ts";
import { findTool } from "./arguments.ts";
import { isFinish, readCalls, type WrittenCall } from "./calls.ts";
import { Cursor } from "./cursor.ts";
import { Mistake } from "./mistakes.ts";
import * as syntax from "./syntax.ts";

/** The first thing that a reply does, and where it is written. */
export type Move = { start: number; end: number } & (
  | { calls: WrittenCall[] }
  | { answer: string }
  | { mistake: Mistake }
);

/** Each candidate may cost a pass over the reply, so their number is bounded. */
const MAX_CANDIDATES = 100;
const THOUGHT = new RegExp(syntax.LINE_START + syntax.THOUGHT, "im");
const INVENTED = new RegExp(`^(?:$|${syntax.OBSERVATION}|${syntax.FINAL_ANSWER})`, "i");
const LOOKS_LIKE_ACTION = new RegExp(`^[\\s\`*]*(?:[\\w.-]{1,80}(?:\\[|\\(|\\s*${syntax.ACTION_INPUT})|\\{)`, "i");
const OPENING = new RegExp(
  `(?:${syntax.SPECIAL_TOKEN}|<tools>|\\b[A-Za-z]{1,20}_\\w{1,40}:|\`{3}\\w{0,12}|print\\(|[\\s[\`*])*$`,
);
const ANSWER_INSTEAD = new RegExp(`^ ?(?:none|n/a)\\b.{0,80}\\s{1,4}${syntax.FINAL_ANSWER}`, "i");
const LABELLED =
  /^\*{0,2}(?:\[(\w{1,40})\](?!\():?|([a-z]{1,20}_\w{1,40})(?: query| input)?:)\*{0,2}\s{1,4}(\S.{0,500})$/gim;
const EXAMPLE = /\b(?:example|instance|e\.g|such as|looks? like|like this|format|syntax|would|could|you can|how to)\b/i;
export const INTENT = /\b(?:I(?:'ll|'m going| will| need| should| must| am going)|let(?: me|'s| us))\b/i;

export function firstMove(text: string, tools: ToolSpec[], cutOff: boolean): Move | undefined {
  const names = syntax.anyOf([...tools.map((tool) => tool.name), "finish", "final_answer"]);
  const candidates = new RegExp(
    [
      `(?<answer>${syntax.LINE_START}(?:${syntax.FINAL_ANSWER}|${syntax.ANSWER})|(?<=[.!] )${syntax.FINAL_ANSWER})`,
      `(?<action>(?:${syntax.LINE_START}|(?<=[.!] ))${syntax.ACTION})`,
      `(?<marker>${syntax.CALL_MARKER})`,
      String.raw`\{\{?\s{0,20}["']?(?:name|tool|function|action|type|id|thought|arg|param|call|${names})`,
      String.raw`<(?:${names})>|(?<![\w.])(?:call:|\w{1,20}\.)?(?:${names})(?:[[(]|\s?\{)|^finish \[`,
    ].join("|"),
    "gim",
  );
  let tried = 0;
  let skipTo = 0;
  for (const match of text.matchAll(candidates)) {
    if (match.index < skipTo) continue;
    if (++tried > MAX_CANDIDATES) break;
    const before = text.slice(0, match.index);
    const { answer, action, marker } = match.groups ?? {};
    if (answer) {
      const labelled = /final/i.test(answer) || !before.trim() || THOUGHT.test(before);
      if (!labelled || isQuoted(before)) continue;
      return { start: match.index, end: text.length, answer: text.slice(match.index + answer.length) };
    }
    if (action && ANSWER_INSTEAD.test(text.slice(match.index + action.length))) continue;
    const cursor = new Cursor(text, match.index + (action?.length ?? 0), cutOff);
    const move = readMove(cursor, match.index, tools);
    if (action || marker !== undefined) {
      if (!isQuoted(before) && (!action || isAction(move, text, action, tools))) return move;
    } else if (isUnmarkedCall(move, text, tools)) return move;
    if ("calls" in move) skipTo = move.end;
  }
  return labelledCall(text, tools);
}

/** `[web_search]` or `web_search:` at the start of a line, and then the input. */
function labelledCall(text: string, tools: ToolSpec[]): Move | undefined {
  for (const { 0: whole, 1: bracketed, 2: name = bracketed ?? "", 3: input = "", index } of text.matchAll(LABELLED)) {
    const before = text.slice(0, index);
    const meant = !before.trim() || bracketed !== undefined || INTENT.test(before.slice(-400));
    if (!findTool(tools, name) || !meant || before.split("```").length % 2 === 0 || EXAMPLE.test(before.slice(-200)))
      continue;
    const bare = input.replace(/^(?:query|input): ?/i, "").replace(/^["“](.*)["”]\.?$/, "$1");
    return { start: index, end: index + whole.length, calls: [{ name, input: bare }] };
  }
  return undefined;
}

/** Where a reply's first tool call is written. */
export function callSpan(text: string, tools: ToolSpec[]): { start: number; end: number } | undefined {
  const move = firstMove(text, tools, false);
  const call = move && "calls" in move ? move.calls[0] : undefined;
  if (!move || !call?.end || !findTool(tools, call.name)) return undefined;
  const written = text.slice(move.start, call.end);
  // A bare input has no sure end, and may have run on past the end of the reasoning around it.
  const overran = /<\/\w{1,20}>(?:\n|$)/.test(written) && typeof call.input === "string";
  return /[\]})>]/.test(written.at(-1) ?? "") && !overran ? { start: move.start, end: call.end } : undefined;
}

/** The prose before a move, without the fence or bracket that opens it. */
export function leadIn(text: string, move: Move): string {
  const tail = text.slice(Math.max(0, move.start - 80), move.start);
  const opening = OPENING.exec(tail)?.[0].replace(/^[`*]{1,2}(?=\s)/, "") ?? "";
  return text.slice(0, move.start - opening.length).trim();
}

function readMove(cursor: Cursor, start: number, tools: ToolSpec[]): Move {
  try {
    const calls = readCalls(cursor, tools);
    return { start, end: cursor.at, calls };
  } catch (mistake) {
    if (mistake instanceof Mistake) return { start, end: cursor.text.length, mistake };
    throw mistake;
  }
}

/** Whether what follows is in inline code, or in a code block that belongs to an explanation. */
function isQuoted(before: string): boolean {
  const parts = before.split("```");
  if (parts.length % 2 === 0) return EXAMPLE.test(parts.at(-2)?.slice(-200) ?? "") && !THOUGHT.test(parts[0] ?? "");
  return /[^\n]`$/.test(before.slice(-2)) && !before.endsWith("```");
}

/** Minutes of a meeting also have lines such as "Action: think about the budget". */
function isAction(move: Move, text: string, label: string, tools: ToolSpec[]): boolean {
  const after = text.slice(move.start + label.length, move.start + label.length + 200);
  if (THOUGHT.test(text.slice(0, move.start)) || LOOKS_LIKE_ACTION.test(after) || "mistake" in move) return true;
  const call = "calls" in move ? move.calls[0] : undefined;
  if (call?.input !== undefined) return true;
  const word = after.trim().split("\n")[0] ?? "";
  if (findTool(tools, word)) return true;
  return move.start === 0 && (/^(?:none|n\/a|[\w.]*$)/i.test(word) || Boolean(findTool(tools, call?.name ?? "")));
}

/** With no label or marker, only its place tells a call from an answer that shows JSON or code. */
function isUnmarkedCall(move: Move, text: string, tools: ToolSpec[]): boolean {
  const lead = leadIn(text, move);
  const opening = text.slice(lead.length, move.start);
  const written = text.slice(move.start, move.end);
  const after = text.slice(move.end).trim();
  if ("calls" in move) {
    const known = move.calls.some(({ name }) => findTool(tools, name) || isFinish(name));
    if (!known) return move.calls.length > 0 && !lead && !after;
  } else if (written.startsWith("{")) {
    const head = written.slice(0, 200);
    const namesTool = head.split(/[^\w.-]+/).some((word) => findTool(tools, word));
    if (!namesTool && (lead || !/"arguments"/.test(head))) return false;
  }
  const endsLine = !after || /\n\s*$/.test(written.slice(-40));
  if (!lead || THOUGHT.test(lead)) return endsLine && (!lead || opening.includes("\n") || !after);
  const sentence = lead.slice(-200).split("\n").at(-1) ?? "";
  const inProgram = lead.split("```").length % 2 === 0 || /```(?!json|xml|text|\s)/.test(opening);
  if (inProgram || EXAMPLE.test(sentence)) return false;
  // A whole call, with its name and arguments, counts even between sentences that are about something else.
  const whole = "calls" in move && /^\{[\s\S]*"(?:arguments|parameters)"/.test(written.slice(0, 200));
  const earlier = lead.slice(-400);
  if (whole && !EXAMPLE.test(earlier) && (INTENT.test(earlier) || /<tools>/.test(earlier + opening))) return true;
  if (!endsLine) return false;
  return INTENT.test(sentence) || ((opening.includes("\n") || written.startsWith("{")) && INVENTED.test(after));
}

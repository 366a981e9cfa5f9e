import type { Cursor } from "./cursor.ts";
import { Mistake } from "./mistakes.ts";

const QUOTED_OR_BRACKET = /"(?:[^"\\\n]|\\.){0,500}"|(?<!\w)'[^'\n]{0,500}'|[[\]()]/g;
const BRACKET = /[[\]()]/g;

/** A tool's input, from after its opening bracket. Brackets nest, and those in quotes do not count. */
export function readBracketed(cursor: Cursor, pair: "[]" | "()"): string {
  const { rest } = cursor;
  const end = closing(rest, pair, QUOTED_OR_BRACKET) ?? closing(rest, pair, BRACKET);
  if (end === undefined) throw new Mistake({ kind: "cutOff" });
  // A stray closing bracket in the input must not shorten what runs.
  const surplus = pair === "[]" ? /^[^[\n]*\]/.exec(rest.slice(end + 1))?.[0] : undefined;
  const length = end + (surplus && /[^\]\s]/.test(surplus) ? surplus.length : 0);
  cursor.at += length + 1;
  return rest.slice(0, length).trim();
}

/** The text after `finish[`. An answer runs nothing, so one that is never closed is still shown. */
export function readAnswer(rest: string): string {
  const text = rest.trimEnd();
  const end = closing(text, "[]", BRACKET);
  if (end === undefined) return /\[[^[\]\n]{0,20}\]$/.test(text.slice(-22)) ? text : text.replace(/\]$/, "");
  const after = text.slice(end + 1);
  const closedEarly = after.endsWith("]") && after.split("]").length > after.split("[").length;
  return closedEarly ? text.slice(0, -1) : text.slice(0, end);
}

function closing(text: string, pair: string, tokens: RegExp): number | undefined {
  let depth = 1;
  for (const { 0: token, index } of text.matchAll(tokens)) {
    if (token === pair[0]) depth++;
    if (token === pair[1] && --depth === 0) return index;
  }
  return undefined;
}

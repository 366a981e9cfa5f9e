import type { Message, ToolSpec } from "./messages.ts";

const PER_MESSAGE = 10;
const PER_CALL = 25;
const PER_IMAGE = 1000;
/** No character weighs less than a quarter of a token. */
export const MOST_CHARS_A_TOKEN = 4;

/** The estimate errs on the high side, because local models spend a token on nearly every digit. */
function weightOf(code: number): number {
  if (code === 32 || (code >= 97 && code <= 122)) return 0.25;
  if (code >= 48 && code <= 57) return 0.8;
  return code < 0x800 ? 0.55 : 1;
}

export function tokensIn(text: string): number {
  let tokens = 0;
  for (let at = 0; at < text.length; at++) tokens += weightOf(text.charCodeAt(at));
  return Math.ceil(tokens);
}

/** The longest start of the text that fits, cut between characters. */
export function head(text: string, tokens: number): string {
  let end = 0;
  for (let left = tokens; end < text.length && left >= 1; end++) left -= weightOf(text.charCodeAt(end));
  return cutAt(text, end);
}

/** The text up to that index, without half of a character at its end. */
export function cutAt(text: string, end: number): string {
  return text.slice(0, end).replace(/[\uD800-\uDBFF]$/, "");
}

export function tail(text: string, tokens: number): string {
  let start = text.length;
  for (let left = tokens; start > 0 && left >= 1; start--) left -= weightOf(text.charCodeAt(start - 1));
  return text.slice(start).replace(/^[\uDC00-\uDFFF]/, "");
}

/** Messages and specs never change, so each is counted once however long the run. */
const counted = new WeakMap<object, number>();

export function tokensOf(parts: readonly (Message | ToolSpec)[]): number {
  let total = 0;
  for (const part of parts) {
    const tokens = counted.get(part) ?? count(part);
    counted.set(part, tokens);
    total += tokens;
  }
  return total;
}

function count(part: Message | ToolSpec): number {
  if (!("role" in part)) return PER_MESSAGE + tokensIn(JSON.stringify(part));
  const text = PER_MESSAGE + tokensIn(part.text);
  if (part.role === "user") return text + PER_IMAGE * (part.images?.length ?? 0);
  if (part.role === "tool") return text + PER_CALL;
  return part.calls.reduce((sum, call) => sum + PER_CALL + tokensIn(JSON.stringify(call.args)), text);
}

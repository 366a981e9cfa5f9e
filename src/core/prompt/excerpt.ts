import type { Records } from "../ports/store.ts";
import type { ThreadId } from "../thread/place.ts";
import { head, tail, tokensIn } from "../tokens.ts";

const POINTER_TOKENS = 60;

export function wholeKey(thread: ThreadId, id: string): string {
  return `${thread}:whole:${id}`;
}

/** Text that is too large is stored whole. The model gets both ends, and is told how to read the middle. */
export async function excerpt(
  records: Records,
  thread: ThreadId,
  id: string,
  text: string,
  tokens: number,
): Promise<string> {
  if (text.length <= tokens || tokensIn(text) <= tokens) return text;
  await records.set(wholeKey(thread, id), text);
  const [start, end] = [head(text, (tokens - POINTER_TOKENS) * 0.75), tail(text, (tokens - POINTER_TOKENS) * 0.25)];
  const missing = text.length - start.length - end.length;
  return `${start}\n[${missing} characters are left out here. To see them, call read_more with id "${id}" and from ${start.length}.]\n${end}`;
}

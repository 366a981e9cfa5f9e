import { lengthOf, partsOf, sliceOf } from "../parts.ts";
import type { Records } from "../ports/store.ts";
import { keyOfText, linkText, putText } from "../ports/texts.ts";
import type { ThreadId } from "../thread/place.ts";
import type { ThreadState } from "../thread/state.ts";
import { head, MOST_CHARS_A_TOKEN, tail, tokensIn } from "../tokens.ts";

const POINTER_TOKENS = 60;
/** These words mark a text whose whole is stored apart, and so must be erased apart. */
export const READ_ON = "call read_more with id";

export function wholeKey(thread: ThreadId, id: string): string {
  return `${thread}:whole:${id}`;
}

/**
 * Text that is too large is stored whole. The model gets both ends, and is told how to read the middle.
 * A `body` follows the text, and is stored once however many results and sources have it.
 */
export async function excerpt(
  records: Records,
  state: Pick<ThreadState, "id" | "sources">,
  id: string,
  text: string,
  tokens: number,
  body?: string[],
): Promise<string> {
  const parts = [text, ...(body ?? [])];
  const [length, reach] = [lengthOf(parts), tokens * MOST_CHARS_A_TOKEN];
  const opening = sliceOf(parts, 0, reach);
  if (length <= tokens || (length <= reach && tokensIn(opening) <= tokens)) return opening;
  if (body) {
    const key = await keyOfText(state.id, body);
    await linkText(records, wholeKey(state.id, id), text, [key]);
    if (!state.sources.some(({ keys }) => keys.includes(key))) await putText(records, key, body);
  } else await putText(records, wholeKey(state.id, id), partsOf(text));
  const start = head(opening, (tokens - POINTER_TOKENS) * 0.75);
  const end = tail(sliceOf(parts, length - reach), (tokens - POINTER_TOKENS) * 0.25);
  const missing = length - start.length - end.length;
  return `${start}\n[${missing} characters are left out here. To see them, ${READ_ON} "${id}" and from ${start.length}.]\n${end}`;
}

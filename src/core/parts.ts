// A long text is handled as a list of parts, because even copying it as one string would hold up the whole process.
import { giveWay } from "./pace.ts";

export const PART_CHARS = 500_000;
/** No secret is longer. */
const SECRET_CHARS = 50_000;

export function partsOf(text: string): [string, ...string[]] {
  const parts: [string, ...string[]] = [text.slice(0, PART_CHARS)];
  for (let at = PART_CHARS; at < text.length; at += PART_CHARS) parts.push(text.slice(at, at + PART_CHARS));
  return parts;
}

export function lengthOf(parts: string[]): number {
  return parts.reduce((sum, { length }) => sum + length, 0);
}

export function sliceOf(parts: string[], from: number, to = Infinity): string {
  let [slice, start] = ["", 0];
  for (const part of parts) {
    slice += part.slice(Math.max(from - start, 0), Math.max(to - start, 0));
    start += part.length;
  }
  return slice;
}

/** Hides secrets, those that lie across a cut too, and cuts the text afresh as `partsOf` would. */
export async function redacted(parts: string[], redact: (text: string) => string): Promise<string[]> {
  const done: string[] = [];
  let open = "";
  for (const part of parts) {
    for (open = redact(open + part); open.length > PART_CHARS + SECRET_CHARS; open = open.slice(PART_CHARS))
      done.push(open.slice(0, PART_CHARS));
    if (parts.length > 1) await giveWay();
  }
  return [...done, ...partsOf(open)];
}

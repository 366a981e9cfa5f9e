import type { Source } from "../core/gathered.ts";
import type { Records } from "../core/ports.ts";

/** Takes away what a faithful quote may differ in: spacing, case, typography, and a page's markup and footnote marks. */
export function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)/g, "]")
    .replace(/\\?\[\^?\d{1,3}\\?\]|[[\]*_`\\"'“”„«»‘’‚\p{Cf}]/gu, "")
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/\s+/g, " ")
    .replace(/ ?([^\p{L}\p{N} ]) ?/gu, "$1")
    .trim();
}

/** Everything that was read at a source. */
export async function textOfSource(records: Records, { keys }: Source): Promise<string> {
  return (await Promise.all(keys.map((key) => records.get<string>(key)))).join("\n\n");
}

/** Whether a quote occurs in text that is already `plain`. An ellipsis may skip words, but not reorder them. */
export function occursIn(source: string, quote: string): boolean {
  const pieces = plain(quote)
    .split(/\.{3,}/)
    .map((piece) => piece.replace(/^[ .,;:!?]{1,9}|[ .,;:!?]{1,9}$/g, ""))
    .filter(Boolean);
  let from = 0;
  for (const piece of pieces) {
    let at = source.indexOf(piece, from);
    while (at >= 0 && (splitsWord(source, at) || splitsWord(source, at + piece.length)))
      at = source.indexOf(piece, at + 1);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return pieces.length > 0;
}

/** "4 metres" is not in "14 metres", nor in "1.4 metres". Scripts that use no spaces may be cut anywhere. */
function splitsWord(text: string, at: number): boolean {
  const around = `${text.slice(Math.max(at - 2, 0), at)}\0${text.slice(at, at + 2)}`;
  return /[\p{Ll}\p{N}]\0[\p{Ll}\p{N}]|\d[.,]\0\d|\d\0[.,]\d/u.test(around);
}

/** Takes away what a faithful quote may differ in: spacing, case, typography, a serial comma, and a page's markup and footnote marks. */
export function plain(text: string): string {
  return text
    .replace(/(?<=\p{L}{3}|\p{L}[.,;:)”"])[⁰¹²³⁴-⁹]{1,3}/gu, "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)/g, "]")
    .replace(/(?<=\p{L})[-‐] ?\n\n? ?(?=\p{L})/gu, "")
    .replace(/\\?\[\^?\d{1,3}\\?\]|!(?=\[)|<\/?su[bp]>|[[\]*_`\\"'“”„«»‘’‚\p{Cf}]/gu, "")
    .replace(/[\p{Pd}−]/gu, "-")
    .replace(/,(?=\s{1,9}(?:and|or)\s)/g, "")
    .replace(/\s+/g, " ")
    .replace(/ ?([^\p{L}\p{N} ]) ?/gu, "$1")
    .trim();
}

/** The most that an ellipsis, or an editor's [words], may stand for. */
const LONGEST_GAP = 200;
const MOST_HYPHENS = 8;
/** In `plain` text, which has no apostrophes. */
const NEGATION =
  /\b(?:not(?! only)|no|never|neither|nor|cannot|(?:is|are|was|were|do|does|did|has|have|had|ca|wo|[cw]ould|should)nt)\b/;

/** Whether a quote occurs in text that is already `plain`. An ellipsis may skip words, but only within a sentence, and no negation. */
export function occursIn(source: string, quote: string): boolean {
  const whole = plain(quote);
  // `plain` joins a word that the source breaks at the end of a line, even at a hyphen of its own.
  const hyphens = [...whole.matchAll(/(?<=\p{L})-(?=\p{L})/gu)].slice(0, MOST_HYPHENS);
  const joined = hyphens.map(({ index }) => whole.slice(0, index) + whole.slice(index + 1));
  const readings = new Set([whole, plain(quote.replace(/\[[^\]\n]{1,40}\]/g, "…")), ...joined]);
  const skipping = [...readings].map((reading) => reading.split(/\.{3,}/));
  // The ellipsis may be the source's own.
  return [...skipping, ...(whole.includes("...") ? [[whole]] : [])].some((pieces) => {
    const [first, ...rest] = pieces
      .map((piece) => piece.replace(/^[ .,;:!?]{1,9}|[ .,;:!?]{1,9}$/g, ""))
      .filter(Boolean);
    for (let end = 0; first && end >= 0; ) {
      end = endOf(first, source, Math.max(end - first.length + 1, 0));
      if (end >= 0 && follows(rest, source, end)) return true;
    }
    return false;
  });
}

function follows(pieces: string[], source: string, from: number): boolean {
  let at = from;
  return pieces.every((piece) => {
    const near = source.slice(at, at + LONGEST_GAP + piece.length);
    const end = endOf(piece, near, 0);
    at += end;
    const gap = near.slice(0, end - piece.length);
    // The gap may end one sentence, or begin at the end of one, but not cross into another midway.
    return end >= 0 && !/.(?<!\b\p{L})[.!?](?!\d)./u.test(gap) && !NEGATION.test(gap);
  });
}

/** Where the next whole-word occurrence ends, or -1. */
function endOf(piece: string, text: string, from: number): number {
  let at = text.indexOf(piece, from);
  while (at >= 0 && (splitsWord(text, at) || splitsWord(text, at + piece.length))) at = text.indexOf(piece, at + 1);
  return at < 0 ? -1 : at + piece.length;
}

/** "4 metres" is not in "14 metres", nor in "1.4 metres". Scripts that use no spaces may be cut anywhere. */
function splitsWord(text: string, at: number): boolean {
  const around = `${text.slice(Math.max(at - 2, 0), at)}\0${text.slice(at, at + 2)}`;
  return /[\p{Ll}\p{N}]\0[\p{Ll}\p{N}]|\d[.,]\0\d|\d\0[.,]\d/u.test(around);
}

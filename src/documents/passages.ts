// Every piece is an unchanged slice of the text, because quotes are checked against the text.
import { head, tokensIn } from "../core/tokens.ts";
import { coverageOf, keywordsOf, phraseOf, termsOf } from "./terms.ts";

const PASSAGE_TOKENS = 160;
const MOST_PASSAGES = 8;
const BREAKS = ["\n\n", "\n", ". ", "。", " "];
export const GAP = "\n[…]\n";

/** Pieces that each fit in `tokens` and together are the text, cut at the strongest break in their last part. */
export function split(text: string, tokens: number, leastFull = 0.7): string[] {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; ) {
    let piece = head(text.slice(at), Math.max(tokens, 2)) || text.slice(at, at + 1);
    if (at + piece.length < text.length) {
      const mark = BREAKS.find((each) => piece.lastIndexOf(each) > piece.length * leastFull);
      if (mark) piece = piece.slice(0, piece.lastIndexOf(mark) + mark.length);
    }
    pieces.push(piece);
    at += piece.length;
  }
  return pieces;
}

/**
 * The passages that match best and fit in `tokens`, in the text's order. Empty when no word of the query occurs.
 * Given where each page starts, it says which page each passage is on.
 */
export function bestPassages(text: string, query: string, tokens: number, pageStarts?: number[]): string {
  const label = (page: number): string => (pageStarts ? `[Page ${page + 1}]\n` : "");
  const overhead = tokensIn(GAP + label(999));
  const passages = (pageStarts ?? [0]).flatMap((start, page, starts) =>
    split(text.slice(start, starts[page + 1]), Math.min(PASSAGE_TOKENS, tokens - overhead), 0.25).map((piece) => ({
      piece,
      page,
    })),
  );
  const scores = scoresOf(
    passages.map(({ piece }) => piece.replace(/\]\([^\s)]{0,2000}\)/g, " ")),
    query,
  );
  const ranked = [...scores.entries()].filter(([, score]) => score > 0).sort(([, a], [, b]) => b - a);
  // What follows the best match often finishes its thought, as a section does its heading's.
  const wanted = ranked.flatMap(([at], rank) => (rank === 0 ? [at, at + 1] : [at])).slice(0, MOST_PASSAGES);
  const chosen = new Set<number>();
  let left = tokens;
  for (const at of new Set(wanted)) {
    const cost = tokensIn(passages[at]?.piece ?? "") + overhead;
    if (at === passages.length || cost > left) continue;
    chosen.add(at);
    left -= cost;
  }
  const shown = passages.flatMap(({ piece, page }, at) => {
    if (!chosen.has(at)) return [];
    const follows = chosen.has(at - 1);
    return `${follows ? "" : GAP}${follows && passages[at - 1]?.page === page ? "" : label(page)}${piece}`;
  });
  return shown.join("").slice(GAP.length);
}

/** The share of the query that each passage holds. The whole phrase counts for more. */
function scoresOf(passages: string[], query: string): number[] {
  const terms = passages.map(termsOf);
  const [coverage, phrase] = [coverageOf(query, terms), phraseOf(query)];
  const scores = terms.map((own) => coverage(own));
  const whole = (at: number): boolean => phrase.trim() !== "" && phraseOf(passages[at] ?? "").includes(phrase);
  return scores.map((score, at) => score + ((score > 0.99 || keywordsOf(query).length === 0) && whole(at) ? 0.5 : 0));
}

/** What a reading tool answers to `find`, within `tokens`: passages, and never the whole of a longer text. */
export function findIn(
  { text, pageStarts }: { text: string; pageStarts?: number[] },
  query: string,
  tokens: number,
): { text: string; passages: string } {
  const passages = bestPassages(text, query, tokens, pageStarts).trimEnd();
  if (passages)
    return {
      text: `${passages}\n\n[The passages that match best. For more, use other keywords, or no find.]`,
      passages,
    };
  return {
    text: `[No keyword was found. Use others, or no find. The text begins:]\n${head(text, Math.min(tokens, PASSAGE_TOKENS))}`,
    passages,
  };
}

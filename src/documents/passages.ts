// Every piece is an unchanged slice of the text, because quotes are checked against the text.
import { head, tokensIn } from "../core/tokens.ts";

const PASSAGE_TOKENS = 160;
const MAX_TERMS = 16;
/** Comparing this much of a word lets "migrations" find "migrated", in most languages. */
const STEM_LETTERS = 5;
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

/** The passages that match best and fit in `tokens`, in the text's order. Empty when no word of the query occurs. */
export function bestPassages(text: string, query: string, tokens: number): string {
  const passages = split(text, Math.min(PASSAGE_TOKENS, tokens - tokensIn(GAP)), 0.25);
  const scores = scoresOf(passages.map(wordsOf), wordsOf(query));
  const ranked = [...scores.entries()].filter(([, score]) => score > 0).sort(([, a], [, b]) => b - a);
  // What follows the best match often finishes its thought, as a section does its heading's.
  const wanted = ranked.flatMap(([at], rank) => (rank === 0 ? [at, at + 1] : [at]));
  const chosen = new Set<number>();
  let left = tokens;
  for (const at of new Set(wanted)) {
    const cost = tokensIn(`${passages[at]}${GAP}`);
    if (at === passages.length || cost > left) continue;
    chosen.add(at);
    left -= cost;
  }
  const inOrder = [...chosen].sort((a, b) => a - b);
  return inOrder.map((at, nth) => `${nth === 0 || chosen.has(at - 1) ? "" : GAP}${passages[at]}`).join("");
}

/** Lower-case words with one space around each, without accents or the targets of links. */
function wordsOf(text: string): string {
  const plain = text
    .replace(/\]\([^\s)]*\)/g, " ")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "");
  return ` ${plain
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;
}

/** BM25 without its length term, since passages are of about one size. The whole phrase counts as one more word. */
function scoresOf(passages: string[], query: string): number[] {
  const words = query.trim().split(" ").filter(Boolean).slice(0, MAX_TERMS);
  // Some scripts put no space before a word.
  const stems = words.map((word) => `${/^[a-z\d]/.test(word) ? " " : ""}${word.slice(0, STEM_LETTERS)}`);
  const scores = passages.map(() => 0);
  for (const term of new Set(words.length > 0 ? [...stems, query] : [])) {
    const counts = passages.map((passage) => passage.split(term).length - 1);
    const rarity = Math.log(1 + passages.length / (counts.filter(Boolean).length || 1));
    for (const [at, count] of counts.entries()) scores[at] = (scores[at] ?? 0) + (rarity * count) / (count + 0.5);
  }
  return scores;
}

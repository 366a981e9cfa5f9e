// Every piece is an unchanged slice of the text, because quotes are checked against the text.
import { giveWay } from "../core/pace.ts";
import { lengthOf, sliceOf } from "../core/parts.ts";
import { folded } from "../core/ports/notes.ts";
import { head, MOST_CHARS_A_TOKEN, tokensIn } from "../core/tokens.ts";
import { coverageOf, phraseOf, termsOf } from "./terms.ts";

const PASSAGE_TOKENS = 160;
const MOST_PASSAGES = 8;
/** A passage scores the share of the query that it holds, and this much more for the whole phrase. */
const WHOLE_PHRASE = 0.5;
const BREAKS = ["\n\n", "\n", ". ", "。", " "];
export const GAP = "\n[…]\n";

/** Pieces that each fit in `tokens` and together are the text, cut at the strongest break in their last part. */
export function split(text: string, tokens: number, leastFull = 0.7): string[] {
  return [...piecesOf(text, tokens, leastFull)];
}

export function* piecesOf(text: string, tokens: number, leastFull: number): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const piece = firstPiece(text.slice(at), tokens, leastFull);
    yield piece;
    at += piece.length;
  }
}

function firstPiece(text: string, tokens: number, leastFull: number): string {
  const piece = head(text, Math.max(tokens, 2)) || text.slice(0, 1);
  const mark = piece.length < text.length && BREAKS.find((each) => piece.lastIndexOf(each) > piece.length * leastFull);
  return mark ? piece.slice(0, piece.lastIndexOf(mark) + mark.length) : piece;
}

interface Searched {
  text: string;
  /** The later parts of a long text. */
  rest?: string[];
  pageStarts?: number[];
}

/**
 * The passages that match best and fit in `tokens`, in the text's order. Empty when no word of the query occurs.
 * Given where each page starts, it says which page each passage is on.
 */
export async function bestPassages(
  { text, rest = [], pageStarts }: Searched,
  query: string,
  tokens: number,
  signal?: AbortSignal,
): Promise<string> {
  const label = (page: number): string => (pageStarts ? `[Page ${page + 1}]\n` : "");
  const overhead = tokensIn(GAP + label(999));
  const size = Math.max(Math.min(PASSAGE_TOKENS, tokens - overhead), 2);
  const [parts, starts] = [[text, ...rest], pageStarts ?? [0]];
  const matchOf = matcherFor(query);
  const passages: (Match & { piece: string; page: number })[] = [];
  for (const [page, start] of starts.entries()) {
    const end = starts[page + 1] ?? lengthOf(parts);
    for (let at = start; at < end; ) {
      const piece = firstPiece(sliceOf(parts, at, Math.min(at + size * MOST_CHARS_A_TOKEN + 10, end)), size, 0.25);
      passages.push({ piece, page, ...matchOf(piece) });
      at += piece.length;
      await giveWay();
      signal?.throwIfAborted();
    }
  }
  const coverage = coverageOf(
    query,
    passages.map(({ terms }) => terms),
  );
  const scores = passages.map(({ terms, whole }) => coverage(terms) + (whole ? WHOLE_PHRASE : 0));
  await giveWay();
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

interface Match {
  /** The query's terms that a passage has. */
  terms: Set<string>;
  /** It has the query's words as they stand. */
  whole: boolean;
}

function matcherFor(query: string): (passage: string) => Match {
  const [wanted, phrase] = [[...termsOf(query)], phraseOf(query)];
  const nothing = { terms: new Set<string>(), whole: false };
  return (passage) => {
    const text = passage.replace(/\]\([^\s)]{0,2000}\)/g, " ");
    // Most passages of a long text have none of the terms, which shows without cutting them into words.
    const letters = folded(text);
    if (wanted.length > 0 && !wanted.some((term) => letters.includes(term))) return nothing;
    const own = termsOf(text);
    const terms = new Set(wanted.filter((term) => own.has(term)));
    return { terms, whole: terms.size === wanted.length && phrase.trim() !== "" && phraseOf(text).includes(phrase) };
  };
}

/** What a reading tool answers to `find`, within `tokens`: passages, and never the whole of a longer text. */
export async function findIn(
  document: Searched,
  query: string,
  tokens: number,
  signal: AbortSignal,
): Promise<{ text: string; passages: string }> {
  const passages = (await bestPassages(document, query, tokens, signal)).trimEnd();
  if (passages)
    return {
      text: `${passages}\n\n[The passages that match best. For more, use other keywords, or no find.]`,
      passages,
    };
  return {
    text: `[No keyword was found. Use others, or no find. The text begins:]\n${head(document.text, Math.min(tokens, PASSAGE_TOKENS))}`,
    passages,
  };
}

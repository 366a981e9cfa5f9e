// A source in pieces that are each quick to check, so that other threads get their turns in between.
import { giveWay } from "../core/pace.ts";
import { folded } from "../core/ports/notes.ts";
import type { Records } from "../core/ports/store.ts";
import { getText } from "../core/ports/texts.ts";
import type { Source } from "../core/thread/gathered.ts";
import { termsIn } from "./words.ts";

const PIECE_CHARS = 20_000;
const PIECES_A_CLAIM = 10;
/** A space between two words, which `plain` would keep. */
const CUT = /(?<=\p{Ll}{2})\s(?=\p{Ll})|(?<=[\p{L}\d])\n(?=[\p{L}\d])/u;

/** Everything that was read at a source. There is always a first piece. */
export async function piecesOf(records: Records, { keys }: Source): Promise<string[]> {
  const texts = await Promise.all(keys.map((key) => getText(records, key)));
  const pieces: string[] = [];
  let open = "";
  for (const part of texts.flatMap((parts = [], at) => (at > 0 ? ["\n\n", ...parts] : parts))) {
    for (open += part; open.length > 2 * PIECE_CHARS; ) {
      const end = PIECE_CHARS + Math.max(open.slice(PIECE_CHARS, 2 * PIECE_CHARS).search(CUT), 0);
      pieces.push(open.slice(0, end));
      open = open.slice(end);
      await giveWay();
    }
  }
  return [...pieces, open];
}

/** The opening, and the pieces with most of a claim's words and numbers. One counts for more the rarer it is. */
export async function piecesFor(claim: string, pieces: string[]): Promise<string[]> {
  // A stem ends in i where its word may have a y.
  const wanted = [...termsIn(claim).map((stem) => stem.replace(/i$/, "")), ...(claim.match(/\d+/g) ?? [])];
  const holders = new Map(wanted.map((word) => [word, [] as number[]]));
  for (const [at, piece] of pieces.entries()) {
    const letters = folded(piece);
    for (const [word, places] of holders) if (letters.includes(word)) places.push(at);
    await giveWay();
  }
  const scores = pieces.map((_, at) => ({ at, score: 0 }));
  for (const places of holders.values())
    for (const one of places.flatMap((at) => scores[at] ?? [])) one.score += Math.log(pieces.length / places.length);
  const best = scores.sort((a, b) => b.score - a.score).slice(0, PIECES_A_CLAIM);
  return pieces.filter((_, at) => at === 0 || best.some((one) => one.at === at));
}

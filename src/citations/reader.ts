import { giveWay } from "../core/pace.ts";
import { lengthOf } from "../core/parts.ts";
import type { Records } from "../core/ports/store.ts";
import type { Source } from "../core/thread/gathered.ts";
import { type Evidence, evidenceOf, extend } from "./claims/evidence.ts";
import { piecesFor, piecesOf } from "./pieces.ts";
import { occursIn, plain } from "./quotes.ts";

/** Any page is indexed whole. Of a longer file, only the pieces that bear on a claim are. */
const MOST_INDEXED = 1_100_000;

/** Reads each source at most once for one review, and only as far as a check needs it. */
export interface Reader {
  isQuoted(quote: string, sources: Source[]): Promise<boolean>;
  evidenceIn(sources: Source[], claim: string): Promise<Evidence[]>;
}

export function readerOf(records: Records): Reader {
  const textOf = once((source) => piecesOf(records, source));
  const plainOf = once((): string[] => []);
  const wholeIndexOf = once(async (source) => indexOf(source, await textOf(source)));

  async function has(source: Source, quote: string): Promise<boolean> {
    const [pieces, known] = [await textOf(source), plainOf(source)];
    const plainAt = (at: number): string =>
      (known[at] ??= plain(at === 0 ? `${source.title}. ${pieces[0]}` : (pieces[at] ?? "")));
    // A quote may run on into the next piece.
    const startsIn = (at: number): boolean =>
      occursIn(at + 1 < pieces.length ? `${plainAt(at)} ${plainAt(at + 1)}` : plainAt(at), quote);
    // Most quotes are exact, so the pieces that have theirs to the letter are tried first.
    const exact = quote.slice(1, -2);
    for (const isFirstRound of [true, false]) {
      for (const [at, piece] of pieces.entries()) {
        await giveWay();
        if (piece.includes(exact) === isFirstRound && startsIn(at)) return true;
      }
    }
    return false;
  }

  async function evidenceFor(claim: string, source: Source): Promise<Evidence> {
    const pieces = await textOf(source);
    return lengthOf(pieces) > MOST_INDEXED ? indexOf(source, await piecesFor(claim, pieces)) : wholeIndexOf(source);
  }

  return {
    async isQuoted(quote, sources) {
      for (const source of sources) if (await has(source, quote)) return true;
      return false;
    },
    evidenceIn: (sources, claim) => Promise.all(sources.map((source) => evidenceFor(claim, source))),
  };
}

async function indexOf(source: Source, pieces: string[]): Promise<Evidence> {
  let evidence: Evidence | undefined;
  for (const piece of pieces) {
    await giveWay();
    evidence = evidence ? extend(evidence, piece) : evidenceOf(piece);
  }
  // A claim may name the publisher, or the day of publication. The numbers of an address mean nothing.
  const host = URL.parse(source.address)?.hostname.replace(/\d/g, "") ?? source.address;
  const title = source.title === source.address ? "" : source.title;
  return extend(evidence ?? evidenceOf(""), [title, host, source.date ?? ""].join("\n"));
}

function once<Value>(make: (source: Source) => Value): (source: Source) => Value {
  const made = new Map<Source, Value>();
  return (source) => {
    const value = made.get(source) ?? make(source);
    made.set(source, value);
    return value;
  };
}

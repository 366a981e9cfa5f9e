import type { Records } from "../core/ports/store.ts";
import type { Source } from "../core/thread/gathered.ts";
import { type Evidence, evidenceOf, extend } from "./claims/evidence.ts";
import { occursIn, plain, textOfSource } from "./quotes.ts";

/** Other threads get a turn after this many characters. */
const PART = 50_000;

/** A page may say when it was published. */
export type DatedSource = Source & { date?: string };

/** Reads each source at most once for one review, and only as far as a check needs it. */
export interface Reader {
  isQuoted(quote: string, sources: Source[]): Promise<boolean>;
  evidenceIn(sources: DatedSource[]): Promise<Evidence[]>;
}

export function readerOf(records: Records): Reader {
  const textOf = once((source) => textOfSource(records, source));

  const plainOf = once(async (source) => {
    const pieces: string[] = [];
    for await (const part of partsOf(`${source.title}. ${await textOf(source)}`)) pieces.push(plain(part));
    return pieces.join(" ");
  });

  const indexOf = once(async (source) => {
    let evidence: Evidence | undefined;
    for await (const part of partsOf(await textOf(source)))
      evidence = evidence ? extend(evidence, part) : evidenceOf(part);
    // A claim may name the publisher, or the day of publication. The numbers of an address mean nothing.
    const host = URL.parse(source.address)?.hostname.replace(/\d/g, "") ?? source.address;
    const title = source.title === source.address ? "" : source.title;
    return extend(evidence ?? evidenceOf(""), [title, host, source.date ?? ""].join("\n"));
  });

  return {
    async isQuoted(quote, sources) {
      for (const source of sources) if (occursIn(await plainOf(source), quote)) return true;
      return false;
    },
    evidenceIn: (sources) => Promise.all(sources.map(indexOf)),
  };
}

function once<Value>(make: (source: DatedSource) => Value): (source: DatedSource) => Value {
  const made = new Map<Source, Value>();
  return (source) => {
    const value = made.get(source) ?? make(source);
    made.set(source, value);
    return value;
  };
}

/** Cut at a space between two words, which `plain` would keep. */
async function* partsOf(text: string): AsyncGenerator<string> {
  for (let at = 0; at < text.length; ) {
    const tail = text.slice(at + PART, at + 2 * PART);
    const end = at + PART + Math.max(tail.search(/(?<=\p{Ll}{2})\s(?=\p{Ll})|(?<=[\p{L}\d])\n(?=[\p{L}\d])/u), 0);
    yield text.slice(at, end);
    at = end;
    if (at < text.length) await new Promise(setImmediate);
  }
}

// A model may number its references in its own way. This turns its numbers into the thread's.
import type { Source } from "../core/thread/gathered.ts";
import { LINK, linkKey, readingsOf } from "../core/thread/links.ts";
import { citationsIn, edited, proseOf, type Span } from "./syntax.ts";
import { termsIn } from "./words.ts";

const LABEL = `[#*_ ]{0,8}(?:sources?|references?|citations|bibliography|works cited|quellen?|fuentes|références|fontes|fonti|bronnen|источники|出典|参考文献|来源)[:：*_ ]{0,5}`;
const ENTRY = String.raw`[-* ]{0,4}(?:\\?\[\^?\d{1,4}\\?\]|\d{1,3}[.)] )[^\n]{0,2500}`;
const LIST = new RegExp(String.raw`^${LABEL}(?:\r?\n{1,2}${ENTRY}){1,200}`, "gim");
/** Without a heading, it takes a link to tell a reference from a sentence. */
const LONE_ENTRY = new RegExp(
  String.raw`^(?:${LABEL}|[-* ]{0,4})\\?\[\^?\d{1,4}\\?\][^\n]{0,300}?https?://[^\n]{1,2500}`,
  "gim",
);

interface Entry extends Span {
  number: number;
  text: string;
  /** What it refers to. Undefined when that is no source of the thread. */
  source?: Source;
}

/** The model's own reference lists, and its references that stand alone. */
export function referencesIn(prose: string): { lists: Span[]; all: Span[] } {
  const spansOf = (pattern: RegExp): Span[] =>
    [...prose.matchAll(pattern)].map(({ 0: whole, index }) => ({ start: index, end: index + whole.length }));
  const lists = spansOf(LIST);
  const alone = spansOf(LONE_ENTRY).filter(
    ({ start }) => !lists.some((list) => list.start <= start && start < list.end),
  );
  return { lists, all: [...lists, ...alone] };
}

/** The entries within a span. Their text is the answer's, because a path is written as code. */
export function entriesIn(answer: string, { start, end }: Span, sources: Source[]): Entry[] {
  const heads = [
    ...answer
      .slice(start, end)
      .matchAll(/(?:^[-* ]{0,4}|(?<=[:,;*] ))(?:\\?\[\^?(\d{1,4})\\?\]|(?<=^[-* ]{0,4})(\d{1,3})[.)] )/gm),
  ];
  return heads.map(({ 0: head, 1: bracketed, 2: number = bracketed, index }, nth) => {
    const span = { start: start + index, end: start + (heads[nth + 1]?.index ?? end - start) };
    const text = answer.slice(span.start + head.length, span.end);
    return { ...span, number: Number(number), text, source: sourceMeant(text, sources, sources[Number(number) - 1]) };
  });
}

/** By its link, or else by its title. `numbered` is the source that has its number. */
function sourceMeant(text: string, sources: Source[], numbered?: Source): Source | undefined {
  const candidates = numbered ? [numbered, ...sources] : sources;
  const links = text.match(LINK)?.flatMap(readingsOf);
  if (links) return candidates.find(({ address }) => links.includes(linkKey(address)));
  const terms = termsIn(text);
  const shared = ({ title, address }: Source): number =>
    termsIn(`${title} ${address}`).filter((term) => terms.includes(term)).length +
    Number(text.includes(address)) * terms.length;
  const best = candidates.toSorted((a, b) => shared(b) - shared(a))[0];
  if (best && shared(best) > 0 && (best === numbered || shared(best) >= terms.length / 2)) return best;
  // "The official site" may be any page, but an author and a year are a work that nobody read.
  return /\b(?:1\d|20)\d\d\b|et al|["“]/.test(text) ? undefined : numbered;
}

/**
 * The answer in the thread's numbers. A reference to something else gets a number that no source has, and `strays`
 * tells what the model had called it.
 */
export function renumbered(answer: string, sources: Source[]): { text: string; strays: Map<number, number> } {
  const prose = proseOf(answer);
  const citations = citationsIn(prose);
  const strays = new Map<number, number>();
  const highest = citations.reduce((most, { numbers }) => Math.max(most, ...numbers), sources.length);
  const numberFor = (own: number, source?: Source): number => {
    if (source || own > sources.length) return source?.number ?? own;
    strays.set(highest + strays.size + 1, own);
    return highest + strays.size;
  };

  const entries = referencesIn(prose).all.flatMap((span) => entriesIn(answer, span, sources));
  const meant = new Map<number, number>();
  for (const { number, source } of entries) if (!meant.has(number)) meant.set(number, numberFor(number, source));

  const edits = citations.flatMap(({ start, end, numbers }) => {
    const written = answer.slice(start, end);
    const [own = 0] = numbers;
    const linked = numbers.length === 1 && written.includes("(http");
    const now = linked
      ? [numberFor(own, sourceMeant(written, sources, sources[own - 1]))]
      : numbers.map((number) => meant.get(number) ?? number);
    if (now.join() === numbers.join()) return [];
    return { start, end, text: numbers.length === 1 ? written.replace(/\d+/, `${now}`) : `[${now.join(", ")}]` };
  });
  for (const { start, number } of entries) {
    const head = /^([-* ]{0,4})\d{1,3}[.)]/.exec(answer.slice(start, start + 8));
    if (head && meant.get(number) !== number)
      edits.push({ start, end: start + head[0].length, text: `${head[1]}[${meant.get(number)}]` });
  }
  return { text: edited(answer, edits), strays };
}

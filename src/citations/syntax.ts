// Finds the citations and quotations in an answer, as models really write them.
import type { Source } from "../core/gathered.ts";
import { LINK, linkKey } from "../core/links.ts";

const CODE = /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]{1,500}`/gm;
const NUMBERS = String.raw`\d{1,4}(?: ?(?:[,;–-]|and) ?(?:source )?\d{1,4}){0,20}`;
/** [1], [1, 2], [^1], [Source: 1], [1, p. 4], 【1†L3】 and (Source 1). */
export const CITATION = new RegExp(
  String.raw`\\?(?:[[【](?:\^|sources?:? ?)?(${NUMBERS})(?:(?:†|, (?:pp?\.|page|part))[^\]】\n]{0,30})?\\?[\]】]|\(sources?:? (${NUMBERS})\))`,
  "gi",
);
const QUOTATION = new RegExp(
  [
    String.raw`(?<!\d)"[^"\n]{1,2000}"`,
    String.raw`[“„][^“”„\n]{1,2000}[”“]`,
    String.raw`«[^«»\n]{1,2000}»`,
    String.raw`(?<![\p{L}\d])['‘]\S(?:[^'‘’\n]|['’](?=\p{L})){0,600}['’](?![\p{L}\d])`,
    // A block quote, but not its attribution or a labelled remark.
    String.raw`^>(?! ?(?:[—–-]|\*\*[^*\n]{1,30}:)) ?[^"“„«\n]{1,2000}?(?= ?(?:[—–-] ?)?(?:\[\d|$))`,
  ].join("|"),
  "gmu",
);
const SENTENCE_END = /(?<!\b(?:[A-Z]|Dr|Mrs?|Ms|Prof|St|vs|al|e\.g|i\.e))[.!?](?: ?\[[\d, ]{1,20}\]){0,9}\s(?!\[)|\n/;
/** How far a citation may stand from its quotation. */
const NEAR = 300;

export interface Span {
  start: number;
  end: number;
}

/** Code is blanked rather than removed, so that positions still match the answer's. */
export function proseOf(answer: string): string {
  return answer.replace(CODE, (code) => code.replace(/[^\n]/g, "x"));
}

export function citationsIn(text: string): { end: number; numbers: number[] }[] {
  return [...text.matchAll(CITATION)].flatMap(({ 0: whole, 1: bracketed, 2: list = bracketed ?? "", index }) => {
    const numbers = list.split(/[,;]|and/i).flatMap((part) => {
      const [from = 0, to = from] = part.match(/\d+/g)?.map(Number) ?? [];
      return to > from && to - from < 20 ? Array.from({ length: to - from + 1 }, (_, step) => from + step) : [from, to];
    });
    // A year, or an index as in x[0], is no citation.
    return numbers.some((number) => number === 0 || number > 1500) ? [] : { end: index + whole.length, numbers };
  });
}

/** The sources that a text cites, by their numbers or their addresses. */
export function citedIn(text: string, sources: Source[]): Source[] {
  const numbers = new Set(citationsIn(text).flatMap((citation) => citation.numbers));
  const links = new Set(text.match(LINK)?.map(linkKey));
  return sources.filter(
    ({ number, address }) => numbers.has(number) || (links.size > 0 && links.has(linkKey(address))),
  );
}

export function quotationsIn(prose: string): Span[] {
  return [...prose.matchAll(QUOTATION)].map(({ 0: whole, index }) => ({ start: index, end: index + whole.length }));
}

/** Where to look for a quotation's citation, nearest first. A word or two in quotes may be no quotation, so it gets less. */
export function surroundings(prose: string, { start, end }: Span): string[] {
  const [before, quotation, after] = [
    prose.slice(Math.max(start - NEAR, 0), start),
    prose.slice(start, end),
    prose.slice(end, end + NEAR),
  ];
  const adjoining = /^[\s.,;:(*_>—–-]{0,6}(?:\\?[[【][^\]】\n]{1,40}[\]】][ ,]{0,2})+/.exec(after)?.[0] ?? "";
  const closesSentence = /[.!?].$/.test(quotation) && !/^ ?[(—–-]/.test(after);
  const lead = before
    .replace(/:\s{1,3}$/, " ")
    .split(SENTENCE_END)
    .at(-1);
  const sentence = `${lead} ${quotation} ${closesSentence ? "" : after.split(SENTENCE_END)[0]}`;
  if (quotation.startsWith(">")) return [adjoining, sentence, after.split(/\n+/, 2).join(" ")];
  const paragraph = `${before.split("\n").at(-1)} ${after.split("\n")[0]}`;
  return quotation.split(" ").length > 3 ? [adjoining, sentence, paragraph] : [adjoining, sentence];
}

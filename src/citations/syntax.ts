// Finds the citations and quotations in an answer, as models really write them.
import type { Source } from "../core/thread/gathered.ts";
import { LINK, linkKey, readingsOf } from "../core/thread/links.ts";
import { sentencesOf } from "../markdown/sentences.ts";

const CODE =
  /^[ \t>]{0,40}(?:(?:[-*]|\d{1,3}\.) )?(`{3,9}(?![^\n]{0,500}`)|~{3,9})[\s\S]*?(?:^[ \t>]{0,40}\1|$(?![\s\S]))|(?<!\\)(`{1,3})[^`\n][^\n]{0,500}?\2/gm;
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
const IDENTIFIER =
  /[_.]|[a-z][A-Z]|^(?:[a-z]|arg[sv]|(?:arr|array|col|row|item|list|match|num|part|field|line|value)s?)$/;
/** How far a citation may stand from its quotation. */
const NEAR = 300;

export interface Span {
  start: number;
  end: number;
}

export interface Citation extends Span {
  numbers: number[];
}

/** What is not to be checked is blanked rather than removed, so that positions still match the answer's. */
export function blanked(text: string): string {
  return text.replace(/[^\n]/g, "\ufffc");
}

export function proseOf(answer: string): string {
  return answer.replace(CODE, blanked);
}

/** A citation's span takes in the link of `[1](link)`. */
export function citationsIn(text: string): Citation[] {
  const citations: Citation[] = [];
  for (const { 0: whole, 1: bracketed, 2: list = bracketed ?? "", index: start } of text.matchAll(CITATION)) {
    const numbers = list.split(/[,;]|and/i).flatMap((part) => {
      const [from = 0, to = from] = part.match(/\d+/g)?.map(Number) ?? [];
      return to > from && to - from < 20 ? Array.from({ length: to - from + 1 }, (_, step) => from + step) : [from, to];
    });
    // A year, or an index as in x[0], is no citation.
    if (numbers.some((number) => number === 0 || number > 1500)) continue;
    const [before, after] = [
      text.slice(Math.max(start - 40, 0), start),
      text.slice(start + whole.length, start + whole.length + 2100),
    ];
    if (/^\\?\[\d/.test(whole) && citations.at(-1)?.end !== start && isCode(before, after)) continue;
    const link = /^\]?\(https?:(?:[^\s()]|\([^\s()]{0,200}\)){1,2000}\)/.exec(after)?.[0] ?? "";
    citations.push({ start, end: start + whole.length + link.length, numbers: [...new Set(numbers)] });
  }
  return citations;
}

/** `row[2]` is an index and `= [1]` a list, but a citation may also touch the last word of its clause. */
function isCode(before: string, after: string): boolean {
  if (/(?:=|\b(?:array|tuple|vector|interval)) ?$|\w\[\w{1,9}\\?\]$/.test(before)) return true;
  const name = /(?<![\p{L}\d])[A-Za-z_][\w.]{0,38}(?<!\.)$/u.exec(before)?.[0];
  if (!name) return false;
  return IDENTIFIER.test(name) || !/^(?:\[\d{1,3}\]){0,9}(?:[.,;:!?](?!\w)|[(*]| ?\||\n|$)/.test(after);
}

/** The sources that a text cites, by their numbers or their addresses. */
export function citedIn(text: string, sources: Source[]): Source[] {
  const numbers = new Set(citationsIn(text).flatMap((citation) => citation.numbers));
  const links = new Set(text.match(LINK)?.flatMap(readingsOf));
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
  // The stand-in keeps the quotation's own sentences from ending the one around it.
  const lead = sentencesOf(`${before.replace(/:\s{1,3}$/, " ")}Q`).at(-1)?.text;
  const sentence = `${lead} ${quotation} ${closesSentence ? "" : sentencesOf(`q${after}`)[0]?.text}`;
  if (quotation.startsWith(">")) return [adjoining, sentence, after.split(/\n+/, 2).join(" ")];
  const paragraph = `${before.split("\n").at(-1)} ${after.split("\n")[0]}`;
  return quotation.split(" ").length > 3 ? [adjoining, sentence, paragraph] : [adjoining, sentence];
}

export interface Edit extends Span {
  text: string;
}

/** The edits must not overlap. */
export function edited(text: string, edits: Edit[]): string {
  const sorted = edits.toSorted((a, b) => a.start - b.start);
  const pieces = sorted.map((edit, nth) => text.slice(sorted[nth - 1]?.end, edit.start) + edit.text);
  return pieces.join("") + text.slice(sorted.at(-1)?.end);
}

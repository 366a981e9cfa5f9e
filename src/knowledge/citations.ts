// Checks an answer against the thread's sources. A quote that is found is only found: nothing here calls it true.
import { codeSpan, escapeMarkdown } from "../chat/markdown/text.ts";
import type { Gathered, Source } from "../core/gathered.ts";
import { LINK, linkKey } from "../core/links.ts";
import type { Records } from "../core/ports.ts";
import { occursIn, plain, textOfSource } from "./quotes.ts";

const CODE = /^ {0,3}(```|~~~)[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]{1,500}`/gm;
const CITATION =
  /\\?[[【](?:\^|sources? )?(\d{1,4}(?: ?[,;–-] ?\d{1,4}){0,20})\\?[\]】](?:\(https?:[^\s)]{1,2000}\))?/gi;
const QUOTATION =
  /"([^"\n]{1,2000})"|[“„]([^“”„\n]{1,2000})[”“]|«([^«»\n]{1,2000})»|(?<![\p{L}\d])['‘](\S(?:[^'‘’\n]|['’](?=\p{L})){0,600})['’](?![\p{L}\d])|^> ?([^"“„«\n]{1,2000}?)(?= ?(?:[—–-] ?)?(?:\[\d|$))/gmu;
/** How far a citation may stand from its quotation, within one sentence. */
const NEAR = 300;

interface Flaw {
  /** Where its mark goes. */
  at: number;
  mark: "unverified" | "quote not found";
  problem: string;
}

export interface Review {
  /** The answer with its flaws marked, and the sources that it cites. */
  text: string;
  problems: string[];
}

export async function review(records: Records, state: Gathered, answer: string): Promise<Review> {
  if (state.sources.length === 0) return { text: answer, problems: [] };
  // Blanked rather than removed, so that positions still match the answer's.
  const prose = answer.replace(CODE, (code) => code.replace(/[^\n]/g, "x"));
  const flaws = [
    ...badCitations(prose, state),
    ...badLinks(prose, state),
    ...(await badQuotes(prose, answer, state, records)),
  ];
  flaws.sort((a, b) => a.at - b.at);
  const marked = flaws.map(({ at, mark }, index) => `${answer.slice(flaws[index - 1]?.at, at)} (⚠️ ${mark})`).join("");

  const cited = [...new Set(citationsIn(prose).flatMap(({ numbers }) => numbers))].sort((a, b) => a - b);
  const sources = cited.flatMap((number) => state.sources[number - 1] ?? []);
  const footer = sources.length ? `\n\n**Sources**\n${sourceList(sources)}` : "";
  const problems = [...new Set(flaws.map(({ problem }) => problem))].slice(0, 10);
  return { text: marked + answer.slice(flaws.at(-1)?.at) + footer, problems };
}

export function sourceList(sources: Source[]): string {
  const line = ({ number, title, address }: Source): string =>
    /^https?:/.test(address)
      ? `- [${number}] ${escapeMarkdown(title.replace(/\s+/g, " ").slice(0, 120))} <${address.replace(/[<>\s]/g, encodeURI)}>`
      : `- [${number}] ${codeSpan(address)}`;
  return sources.map(line).join("\n");
}

function citationsIn(text: string): { start: number; end: number; numbers: number[] }[] {
  return [...text.matchAll(CITATION)].flatMap(({ 0: whole, 1: list = "", index }) => {
    const numbers = list.split(/[,;]/).flatMap((part) => {
      const [from = 0, to = from] = part.split(/[–-]/).map(Number);
      return to > from && to - from < 20 ? Array.from({ length: to - from + 1 }, (_, step) => from + step) : [from, to];
    });
    // A year, or an index as in x[0], is no citation.
    return numbers.some((number) => number === 0 || number > 1500)
      ? []
      : { start: index, end: index + whole.length, numbers };
  });
}

function badCitations(prose: string, { sources }: Gathered): Flaw[] {
  return citationsIn(prose).flatMap(({ end, numbers }) => {
    const unknown = numbers.find((number) => !sources[number - 1]);
    return unknown ? { at: end, mark: "unverified", problem: `[${unknown}] is not a source of this thread.` } : [];
  });
}

function badLinks(prose: string, { links }: Gathered): Flaw[] {
  return [...prose.matchAll(LINK)].flatMap(({ 0: link, index }) => {
    if (links.has(linkKey(link))) return [];
    const end = index + link.length;
    const closed = /^(?: "[^"\n]{0,200}")?[)>]/.exec(prose.slice(end, end + 210))?.[0].length ?? 0;
    return { at: end + closed, mark: "unverified", problem: `No tool or person gave the link ${link}` };
  });
}

async function badQuotes(prose: string, answer: string, { sources }: Gathered, records: Records): Promise<Flaw[]> {
  const flaws: Flaw[] = [];
  const texts = new Map<Source, string>();
  for (const { 0: whole, index } of prose.matchAll(QUOTATION)) {
    const end = index + whole.length;
    const quote = answer.slice(index, end).replace(CITATION, "").replace(/^> ?/, "");
    const beside = citedBeside(prose, index, end).flatMap((number) => sources[number - 1] ?? []);
    for (const source of beside)
      if (!texts.has(source)) texts.set(source, `${plain(source.title)} ${plain(await textOfSource(records, source))}`);
    if (
      beside.length === 0 ||
      !/[\p{L}\d]/u.test(quote) ||
      beside.some((source) => occursIn(texts.get(source) ?? "", quote))
    )
      continue;
    flaws.push({
      at: end,
      mark: "quote not found",
      problem: `${quote.slice(0, 200)} does not occur in [${beside[0]?.number}].`,
    });
  }
  return flaws;
}

/** The citations that follow a quotation at once, or else all those in its sentence. */
function citedBeside(prose: string, start: number, end: number): number[] {
  const after = prose.slice(end, end + NEAR);
  const adjoining = /^[\s.,;:(*_>—–-]{0,6}((?:\\?[[【][^\]】\n]{1,40}[\]】][ ,]{0,2})+)/.exec(after)?.[1];
  const quotation = prose.slice(start, end);
  const before = prose
    .slice(Math.max(start - NEAR, 0), start)
    .replace(/:\s{1,3}$/, " ")
    .split(/[.!?](?: ?\[[\d, ]{1,20}\]){0,9}\s|\n/)
    .at(-1);
  const rest = /[.!?].$/.test(quotation) ? "" : after.split(/[.!?]\s(?!\[)|\n/)[0];
  const numbersIn = (text = ""): number[] => citationsIn(text).flatMap(({ numbers }) => numbers);
  return [...new Set(numbersIn(adjoining).length ? numbersIn(adjoining) : numbersIn(`${before} ${quotation} ${rest}`))];
}

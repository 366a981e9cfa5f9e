// Quotations and claims that their sources do not bear out.
import { giveWay } from "../core/pace.ts";
import type { Doubt } from "../core/thread/events.ts";
import type { Source } from "../core/thread/gathered.ts";
import { missingDetails } from "./claims/details.ts";
import { evidenceOf } from "./claims/evidence.ts";
import { judge } from "./claims/judge.ts";
import { isTitle } from "./claims/names.ts";
import { claimsIn } from "./claims/sentences.ts";
import type { Flaw } from "./marks.ts";
import type { Reader } from "./reader.ts";
import { blanked, CITATION, citedIn, edited, quotationsIn, type Span, surroundings } from "./syntax.ts";
import { englishness, termsIn } from "./words.ts";

const PASSAGES_LENGTH = 700;
/** From a line's or a cell's first quotation mark to the last before a citation, whatever lies between. */
const WHOLE_QUOTATION =
  /(?<=^[^"“\n]{0,200}|\|[^"“|\n]{0,200})["“]((?:\\.|(?!["”] ?\[\d)[^\\|\n]){1,2000})["”]((?: ?\[\d{1,4}\]){1,9})/gm;

export interface Checking {
  answer: string;
  prose: string;
  sources: Source[];
  reader: Reader;
}

/** The prose without its verbatim passages. The quotation marks, links and footnotes inside one are its source's. */
export async function withoutVerbatim({ answer, prose, sources, reader }: Checking): Promise<string> {
  const found: Span[] = [];
  for (const { 1: quote = "", 2: cited = "", index } of prose.matchAll(WHOLE_QUOTATION)) {
    const span = { start: index, end: index + quote.length + 2 };
    if (await reader.isQuoted(answer.slice(span.start, span.end), citedIn(cited, sources))) found.push(span);
  }
  return without(prose, found);
}

export function without(prose: string, spans: Span[]): string {
  return edited(
    prose,
    spans.map((span) => ({ ...span, text: blanked(prose.slice(span.start, span.end)) })),
  );
}

export async function badQuotes({ answer, prose, sources, reader }: Checking, given: string): Promise<Flaw[]> {
  const flaws: Flaw[] = [];
  for (const span of quotationsIn(prose)) {
    const quote = answer.slice(span.start, span.end).replace(CITATION, "").replace(/^> ?/, "");
    const beside = surroundings(prose, span)
      .map((text) => citedIn(text, sources))
      .find(({ length }) => length > 0);
    if (!beside || !/[\p{L}\d]/u.test(quote) || (await reader.isQuoted(quote, beside))) continue;
    // A title is a name, and is held to what a name is.
    const title =
      isTitle(quote) &&
      missingDetails(`in ${quote}`, [...(await reader.evidenceIn(beside, quote)), evidenceOf(given)], "").length === 0;
    if (title) continue;
    const problem = `${quote.slice(0, 200)} does not occur in [${beside[0]?.number}].`;
    flaws.push({ at: span.end, mark: "quote not found", problem });
  }
  return flaws;
}

/** A claim that holds one of the `earlier` flaws gets no second mark. `given` is what it may rest on besides its sources. */
export async function badClaims(
  { prose, sources, reader }: Checking,
  { given, earlier, rejected }: { given: string; earlier: Flaw[]; rejected: string[] },
): Promise<{ flaws: Flaw[]; doubts: Doubt[] }> {
  const flaws: Flaw[] = [];
  const doubts: (Doubt & { doubt: number })[] = [];
  const common = { given: evidenceOf(given), english: englishness(prose) > 0 };
  const numbered = (numbers: number[]): Source[] =>
    [...new Set(numbers)].flatMap((number) => sources[number - 1] ?? []);
  for (const { text, start, end, at, fragment, numbers, beside } of claimsIn(prose)) {
    const cited = numbered(numbers);
    if (cited.length === 0 || earlier.some((flaw) => flaw.at > start && flaw.at <= end)) continue;
    // "It says" before a verbatim passage is not worth indexing a source for.
    if (termsIn(text).length === 0 && !/\d/.test(text)) continue;
    const others = numbered(beside).filter((source) => !cited.includes(source));
    const grounds = {
      ...common,
      cited: await reader.evidenceIn(cited, text),
      beside: await reader.evidenceIn(others, text),
    };
    await giveWay();
    const { flaw, doubt, passages } = judge(text, grounds, fragment);
    const reason = flaw ?? (rejected.includes(text) ? "does not say it" : undefined);
    if (reason) {
      const problem = `"${text.slice(0, 200)}" was not found in [${numbers.join(", ")}], which ${reason}.`;
      flaws.push({ at, mark: "not found in the source", problem });
    } else if (doubt !== undefined && passages.length > 0)
      doubts.push({ claim: text, passages: within(passages), doubt });
  }
  doubts.sort((a, b) => b.doubt - a.doubt);
  return { flaws, doubts: [...new Map(doubts.map(({ claim, passages }) => [claim, { claim, passages }])).values()] };
}

function within(passages: string[]): string {
  return [...new Set(passages)].reduce((kept, next) =>
    kept.length + next.length < PASSAGES_LENGTH ? `${kept}\n${next}` : kept,
  );
}

// Checks an answer against the thread's sources. A quote that is found is only found: nothing here calls it true.

import type { Gathered, Source } from "../core/gathered.ts";
import { LINK, linkKey } from "../core/links.ts";
import type { Records } from "../core/ports.ts";
import { codeSpan, escapeMarkdown } from "../markdown/text.ts";
import { occursIn, plain, textOfSource } from "./quotes.ts";
import { CITATION, citationsIn, citedIn, proseOf, quotationsIn, surroundings } from "./syntax.ts";

/** A closing list of sources that the model wrote itself. */
const OWN_LIST =
  /\n{1,3}[#* ]{0,6}(?:sources|references)[:* ]{0,5}\n{1,2}(?:[-* ]{0,4}\[\d{1,4}\].{0,500}\n{0,2}){1,50}$/i;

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
  const prose = proseOf(answer);
  const flaws = [
    ...badCitations(prose, state),
    ...badLinks(prose, state),
    ...(await badQuotes(prose, answer, state, records)),
  ];
  flaws.sort((a, b) => a.at - b.at);
  const marked = flaws.map(({ at, mark }, index) => `${answer.slice(flaws[index - 1]?.at, at)} (⚠️ ${mark})`).join("");

  const sources = citedIn(prose, state.sources);
  const footer = sources.length ? `\n\n**Sources**\n${sourceList(sources)}` : "";
  const rest = answer.slice(flaws.at(-1)?.at);
  const problems = [...new Set(flaws.map(({ problem }) => problem))].slice(0, 10);
  return { text: marked + (footer ? rest.replace(OWN_LIST, "") : rest) + footer, problems };
}

export function sourceList(sources: Source[]): string {
  const line = ({ number, title, address }: Source): string =>
    /^https?:/.test(address)
      ? `- [${number}] ${escapeMarkdown(title.replace(/\s+/g, " ").slice(0, 120))} <${address.replace(/[<>\s]/g, encodeURI)}>`
      : `- [${number}] ${codeSpan(address)}`;
  return sources.map(line).join("\n");
}

function badCitations(prose: string, { sources }: Gathered): Flaw[] {
  return citationsIn(prose).flatMap(({ end, numbers }) => {
    const unknown = numbers.find((number) => !sources[number - 1]);
    const link = /^\([^\s)]{1,2000}\)/.exec(prose.slice(end, end + 2002))?.[0] ?? "";
    return unknown
      ? { at: end + link.length, mark: "unverified", problem: `[${unknown}] is not a source of this thread.` }
      : [];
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
  for (const span of quotationsIn(prose)) {
    const quote = answer.slice(span.start, span.end).replace(CITATION, "").replace(/^> ?/, "");
    const beside = surroundings(prose, span)
      .map((text) => citedIn(text, sources))
      .find(({ length }) => length > 0);
    if (!beside || !/[\p{L}\d]/u.test(quote)) continue;
    for (const source of beside) {
      if (!texts.has(source)) texts.set(source, plain(`${source.title}. ${await textOfSource(records, source)}`));
    }
    if (beside.some((source) => occursIn(texts.get(source) ?? "", quote))) continue;
    const problem = `${quote.slice(0, 200)} does not occur in [${beside[0]?.number}].`;
    flaws.push({ at: span.end, mark: "quote not found", problem });
  }
  return flaws;
}

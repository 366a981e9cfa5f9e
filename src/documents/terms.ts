// The words and names by which a question is matched with a text.
import { wordsOf } from "../core/ports/notes.ts";

/** Comparing this much of a word lets "migrations" find "migrated", in most languages. */
const STEM_LETTERS = 5;
/** Other languages need no such list to work: a word that is everywhere weighs little. */
const COMMON = new Set(
  `a an the of in on at to for from by with and or as is are was were be been has have had do does did what which who whom
  whose where when why how that this these those it its he she his her they their also than then there s`.split(/\s+/),
);
const CAPITALISED = String.raw`\p{Lu}[\p{L}\p{M}\d'’&-]{0,40}`;
const NAME = new RegExp(
  String.raw`(?:\b[12]\d{3} (?=\p{Lu}\S{1,40} \p{Lu}))?${CAPITALISED}(?:(?:(?<=\b\p{Lu})\.)? (?:(?:of|the|de|von|van|del|la|da|du) ){0,2}${CAPITALISED}){0,6}`,
  "gu",
);
const MONTH = /^(?:January|February|March|April|May|June|July|August|September|October|November|December)$/;

export function keywordsOf(text: string): string[] {
  return wordsOf(text).filter((word) => !COMMON.has(word));
}

export function termOf(word: string): string {
  return word.replace(/(?<=...)s$/, "").slice(0, STEM_LETTERS);
}

export function termsOf(text: string): Set<string> {
  return new Set(keywordsOf(text).map(termOf));
}

/** Gives the share of a question that some texts hold between them. A term counts for more the rarer it is in `corpus`. */
export function coverageOf(question: string, corpus: Set<string>[]): (...texts: Set<string>[]) => number {
  const holders = holdersIn(corpus);
  const weights = [...termsOf(question)].map((term): [string, number] => [
    term,
    Math.log(1 + corpus.length / (1 + (holders.get(term) ?? 0))),
  ]);
  const total = weights.reduce((sum, [, weight]) => sum + weight, 0) || 1;
  return (...texts) =>
    weights.reduce((sum, [term, weight]) => sum + (texts.some((terms) => terms.has(term)) ? weight : 0), 0) / total;
}

/** A corpus is counted once, since each of its texts may be asked about in turn. It must not change afterwards. */
const counted = new WeakMap<Set<string>[], Map<string, number>>();

function holdersIn(corpus: Set<string>[]): Map<string, number> {
  const holders = counted.get(corpus) ?? new Map<string, number>();
  if (!counted.has(corpus))
    for (const terms of corpus) for (const term of terms) holders.set(term, (holders.get(term) ?? 0) + 1);
  counted.set(corpus, holders);
  return holders;
}

/** Runs of capitalised words, with the year that dates an event. The word that opens the text is no name by itself. */
export function namesIn(text: string): string[] {
  return [...text.matchAll(NAME)]
    .filter(({ 0: name, index }) => index > 0 || name.includes(" "))
    .map(([name]) => name.replace(/['’]s$/, "").replace(/^(?:(?:The|In|What|Which|Who|When|Where|How|An?) )+/, ""))
    .filter((name) => keywordsOf(name).length > 0 && !MONTH.test(name));
}

/** A text's words with one space around each, so that `includes` matches whole words. */
export function phraseOf(text: string): string {
  return ` ${wordsOf(text).join(" ")} `;
}

/** What a page is about, as a phrase: its title without the site's name or a qualifier such as "(film)". */
export function subjectOf(title: string): string {
  return phraseOf(title.split(/ [(|–—·-]|, /)[0] || title);
}

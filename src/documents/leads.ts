import { bestSentences, type Candidate } from "./ranking.ts";
import { keywordsOf, namesIn, phraseOf, subjectOf, termOf, termsOf } from "./terms.ts";

const SENTENCES_FOLLOWED = 3;
/** A lone capitalised word is less often the name of something that has a page. */
const ONE_WORD = 0.8;

/** A link costs no search. A name is searched for with the part of the question that is not yet covered. */
export type Lead = { url: string } | { query: string };

/** Where to look next: the links and names in the best sentences, and the question's own names, that have no page yet. */
export function leadsFrom(pages: Candidate[], question: string): Lead[] {
  const best = bestSentences(pages, question).slice(0, SENTENCES_FOLLOWED);
  const [first] = best;
  const asked = termsOf(question);
  const mentions = best.flatMap(({ page, sentence: { text, links = [] }, score }) => {
    const title = termsOf(page.title);
    const unlinked = namesIn(text).filter((name) => !links.some(({ label }) => label.includes(name)));
    return [
      ...links.filter(({ label }) => /\p{Lu}|\p{Lo}/u.test(label)).map(({ label, url }) => ({ name: label, url })),
      ...unlinked.map((name) => ({ name, url: undefined })),
    ]
      .filter(({ name }) => [...termsOf(name)].some((term) => !asked.has(term) && !title.has(term)))
      .map((mention) => ({ ...mention, score }));
  });
  const hasPage = (name: string): boolean =>
    !name.includes(" ") && pages.some(({ title }) => phraseOf(title).includes(phraseOf(name)));
  mentions.push(
    ...namesIn(question)
      .filter((name) => !hasPage(name))
      .map((name) => ({ name, url: undefined, score: (first?.score ?? 1) * 0.9 })),
  );

  const weight = ({ name, score }: (typeof mentions)[number]): number => score * (name.includes(" ") ? 1 : ONE_WORD);
  const known = new Set(pages.flatMap(({ title, address }) => [subjectOf(title), address]));
  const covered = termsOf(`${first?.page.title} ${first?.sentence.text}`);
  const rest = keywordsOf(question).filter((word) => first && !covered.has(termOf(word)));
  return mentions
    .sort((a, b) => weight(b) - weight(a))
    .filter(({ name, url = "" }) => !known.has(url) && !known.has(phraseOf(name)) && known.add(phraseOf(name)))
    .map(({ name, url }) => {
      const others = rest.filter((word) => !keywordsOf(name).includes(word));
      return url ? { url } : { query: [name, ...new Set(others)].slice(0, 9).join(" ") };
    });
}

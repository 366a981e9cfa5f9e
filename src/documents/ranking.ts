// Chooses the evidence for a question. Its answer is often split over two pages, so pages are ranked in pairs.
import type { ExtractSentence } from "../core/thread/events.ts";
import { tokensIn } from "../core/tokens.ts";
import { coverageOf, phraseOf, subjectOf, termsOf } from "./terms.ts";

/** What each sign of relevance adds to the share of the question that is covered. */
const WEIGHT = { searchRank: 0.15, named: 0.15, own: 0.1, link: 0.25, linkSentence: 0.2, opening: 0.15, bridge: 0.15 };
/** A page that no other points to often shares the question's words by chance. */
const UNLINKED_SHARE = 0.5;

/** A small model takes its answer from any page that it is shown, so it is shown only those close to the best. */
export const TIGHT_MARGIN = 0.2;

export interface Candidate {
  title: string;
  address: string;
  /** Its place in the results of a search for the question itself, from 0. */
  rank?: number;
  sentences: ExtractSentence[];
}

/** The sentences that match the question best by themselves, the best first. */
export function bestSentences<Page extends Candidate>(
  pages: Page[],
  question: string,
): { page: Page; sentence: ExtractSentence; score: number }[] {
  const { indexed, coverage } = index(pages, question);
  return indexed
    .flatMap(({ page, title, terms, prior, sentences }) =>
      sentences.map((one) => ({
        page,
        sentence: one.sentence,
        score: coverage(one.terms, title) + coverage(terms) / 2 + prior,
      })),
    )
    .sort((a, b) => b.score - a.score);
}

/** The best pages, the best first, each with only those of its sentences that earn a place within `tokens`. `margin` leaves out the pages that score that much below the best. */
export function selectEvidence<Page extends Candidate>(
  pages: Page[],
  question: string,
  limits: { pages: number; tokens: number; margin?: number },
): Page[] {
  const { indexed, coverage } = index(pages, question);
  const pairs = indexed.flatMap((from) =>
    indexed.map((to) => {
      const bridge = from.sentences
        .filter(({ phrase, sentence }) => from.subject !== to.subject && pointsTo(to, phrase, sentence))
        .sort((a, b) => coverage(b.terms) - coverage(a.terms))[0];
      const linked = bridge ? WEIGHT.link + WEIGHT.linkSentence * coverage(bridge.terms, from.title) : 0;
      const first = coverage(from.terms);
      const added = coverage(from.terms, to.terms) - first;
      const own = WEIGHT.own * (first + coverage(to.terms));
      return { from, to, bridge, score: first + added * (bridge ? 1 : UNLINKED_SHARE) + linked + own + from.prior };
    }),
  );
  pairs.sort((a, b) => b.score - a.score);
  const least = (pairs[0]?.score ?? 0) - (limits.margin ?? Number.POSITIVE_INFINITY);
  const good = pairs.filter(({ score }) => score >= least);
  const best = [...new Set(good.flatMap(({ from, to }) => [from, to]))].slice(0, limits.pages);
  const bestPairs = best.map((page) => pairs.find(({ from, to }) => from === page || to === page));

  const ranked = best.flatMap(({ sentences }, nth) =>
    sentences.map((one, at) => {
      const bridges = bestPairs.some((pair) => pair?.bridge === one);
      const place = (at === 0 ? WEIGHT.opening : 0) + (bridges ? WEIGHT.bridge : 0);
      return { sentence: one.sentence, score: (bestPairs[nth]?.score ?? 0) + coverage(one.terms) / 2 + place };
    }),
  );
  const chosen = new Map<string, ExtractSentence>();
  let left = limits.tokens;
  for (const { sentence } of ranked.sort((a, b) => b.score - a.score)) {
    const cost = tokensIn(sentence.text) + 4;
    if (cost > left || chosen.has(sentence.text)) continue;
    chosen.set(sentence.text, sentence);
    left -= cost;
  }
  return best
    .map(({ page }) => ({ ...page, sentences: page.sentences.filter((one) => chosen.get(one.text) === one) }))
    .filter(({ sentences }) => sentences.length > 0);
}

function pointsTo({ subject, page }: Indexed<Candidate>, phrase: string, { links = [] }: ExtractSentence): boolean {
  return phrase.includes(subject) || links.some(({ url }) => url === page.address);
}

interface Indexed<Page> {
  page: Page;
  subject: string;
  /** The terms of its title, and of all of it. */
  title: Set<string>;
  terms: Set<string>;
  /** How likely it is to matter, before a word of it is read. */
  prior: number;
  sentences: { sentence: ExtractSentence; terms: Set<string>; phrase: string }[];
}

function index<Page extends Candidate>(
  pages: Page[],
  question: string,
): { indexed: Indexed<Page>[]; coverage: ReturnType<typeof coverageOf> } {
  const asked = phraseOf(question);
  const indexed = pages.map((page): Indexed<Page> => {
    const [subject, title] = [subjectOf(page.title), termsOf(page.title)];
    const sentences = page.sentences.map((one) => ({
      sentence: one,
      terms: termsOf(one.text),
      phrase: phraseOf(one.text),
    }));
    const terms = new Set([...title, ...sentences.flatMap((one) => [...one.terms])]);
    const prior = WEIGHT.searchRank / (1 + (page.rank ?? 5)) + (asked.includes(subject) ? WEIGHT.named : 0);
    return { page, subject, title, terms, prior, sentences };
  });
  const corpus = indexed.flatMap(({ sentences }) => sentences.map(({ terms }) => terms));
  return { indexed, coverage: coverageOf(question, corpus) };
}

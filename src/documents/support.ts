import type { Source } from "../core/thread/gathered.ts";
import { coverageOf, keywordsOf, phraseOf, subjectOf, termOf, termsOf } from "./terms.ts";

const MOST_QUOTES = 3;
const LEAST_GAIN = 0.04;

/** A sentence of a source, word for word. */
export interface Quote {
  source: number;
  quote: string;
}

/** The fewest sentences that bear out an answer and tie it to the question. `leads` led to the search for the rest. */
export function supportFor(
  sources: Source[],
  question: string,
  answer: string,
  shown: Quote[],
  leads: Quote[] = [],
): Quote[] {
  const all = shown.map((quote) => {
    const title = sources[quote.source - 1]?.title ?? "";
    const [terms, phrase] = [termsOf(`${title} ${quote.quote}`), phraseOf(quote.quote)];
    return { quote, terms, phrase, subject: subjectOf(title) };
  });
  type Sentence = (typeof all)[number];
  const corpus = all.map(({ terms }) => terms);
  const asked = termsOf(question);
  const news = keywordsOf(answer).filter((word) => !asked.has(termOf(word)));
  const [ofQuestion, ofAnswer] = [coverageOf(question, corpus), coverageOf(news.join(" "), corpus)];
  const covered = (some: Sentence[]): number =>
    ofQuestion(...some.map(({ terms }) => terms)) + ofAnswer(...some.map(({ terms }) => terms));
  const related = (a: Sentence, b: Sentence): boolean =>
    a.quote.source === b.quote.source || a.phrase.includes(b.subject) || b.phrase.includes(a.subject);

  // An answer that compares figures draws on pages that have nothing else in common.
  const figures = news.filter((word) => /\d/.test(word)).map(termOf);
  const needsNoTie = ({ quote, terms }: Sentence): boolean =>
    figures.some((figure) => terms.has(figure)) || leads.some((lead) => lead.quote === quote.quote);

  const chosen: Sentence[] = [];
  const gain = (one: Sentence): number => covered([...chosen, one]) - covered(chosen);
  while (chosen.length < MOST_QUOTES) {
    const eligible = all.filter(
      (one) => chosen.length === 0 || needsNoTie(one) || chosen.some((other) => related(one, other)),
    );
    const [best] = eligible.filter((one) => gain(one) > LEAST_GAIN).sort((a, b) => gain(b) - gain(a));
    if (!best) break;
    chosen.push(best);
  }
  return all.filter((one) => chosen.includes(one)).map(({ quote }) => quote);
}

export function citationsOf(quotes: Quote[]): string {
  return [...new Set(quotes.map(({ source }) => `[${source}]`))].join("");
}

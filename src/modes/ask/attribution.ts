import { citedIn } from "../../citations/syntax.ts";
import { type EventOf, is } from "../../core/thread/events.ts";
import type { Source } from "../../core/thread/gathered.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { citationsOf, type Quote, supportFor } from "../../documents/support.ts";
import { asksWhatTeamKnows } from "../../documents/team-words.ts";
import { keywordsOf, namesIn, termOf, termsOf } from "../../documents/terms.ts";
import { sentencesOf } from "../../markdown/sentences.ts";

const LEAST = { terms: 3, share: 0.6, gain: 3 };
const MOST_MESSAGES = 2;
const DENIES = /\b(?:no|not|nothing)\b|n['’]t\b/i;

/** A small model cites the wrong source, or none. So code adds a citation after each sentence that the searches support. */
export function withCitations({ run, sources }: RunningState, answer: string): string {
  const results = run.log.filter(is("result"));
  const shown = quotesIn(results.filter(({ origin }) => origin !== "team"));
  const said = quotesIn(results.filter(({ origin }) => origin === "team"));
  if (shown.length + said.length === 0 || answer.includes("```") || citedIn(answer, sources).length > 0) return answer;
  const withMarks = sentencesOf(answer).reduceRight((cited, { text, end }) => {
    const support = supportFor(sources, "", text, shown);
    const known = termsOf(support.map(({ source, quote }) => `${sources[source - 1]?.title} ${quote}`).join(" "));
    const terms = [...termsOf(text)];
    const borneOut =
      terms.length >= LEAST.terms && terms.filter((term) => known.has(term)).length >= terms.length * LEAST.share;
    const backing = borneOut ? support : messagesFor(sources, text, run.task, said);
    return backing.length > 0 && !text.includes("|")
      ? `${cited.slice(0, end)} ${citationsOf(backing)}${cited.slice(end)}`
      : cited;
  }, answer);
  // Where people only weighed options, a small model picks one and calls it their decision.
  const isUnbacked = withMarks === answer && said.length > 0 && asksWhatTeamKnows(run.task) && !DENIES.test(answer);
  return isUnbacked ? `${answer}\n\n⚠️ No message that I found says so. See ${citationsOf(said.slice(-3))}` : withMarks;
}

function quotesIn(results: EventOf<"result">[]): Quote[] {
  const extracts = results.flatMap((result) => result.extracts ?? []);
  return extracts.flatMap(({ source, sentences }) => sentences.map(({ text }) => ({ source, quote: text })));
}

/**
 * An answer retells a chat in its own words, so a sentence is tied to the messages that have what it adds to the
 * question: one of its figures or names, or several of its other words. Of equals, the later message has the last word.
 */
function messagesFor(sources: Source[], sentence: string, question: string, said: Quote[]): Quote[] {
  const names = termsOf(namesIn(sentence).join(" "));
  const asked = termsOf(question);
  const left = new Set(
    keywordsOf(sentence)
      .map(termOf)
      .filter((term) => !asked.has(term)),
  );
  const worth = (term: string): number => (!left.has(term) ? 0 : /\d/.test(term) || names.has(term) ? LEAST.gain : 1);
  const gainOf = ({ quote, source }: Quote): number => {
    const byNamed = [...termsOf(sources[source - 1]?.title.split(" in ")[0] ?? "")].some((term) => names.has(term));
    const gain = [...termsOf(quote)].reduce((sum, term) => sum + worth(term), 0);
    // A question lists the choices, and bears none of them out.
    return /\?\s*$/.test(quote) ? Math.min(gain, LEAST.gain - 0.5) : gain + (byNamed && gain > 0 ? 2 : 0);
  };
  const chosen: Quote[] = [];
  while (chosen.length < MOST_MESSAGES) {
    const best = said.toReversed().sort((a, b) => gainOf(b) - gainOf(a))[0];
    if (!best || gainOf(best) < LEAST.gain) break;
    chosen.push(best);
    for (const term of termsOf(best.quote)) left.delete(term);
  }
  return said.filter((quote) => chosen.includes(quote));
}

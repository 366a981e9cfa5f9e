import { citedIn } from "../../citations/syntax.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { citationsOf, supportFor } from "../../documents/support.ts";
import { termsOf } from "../../documents/terms.ts";
import { sentencesOf } from "../../markdown/sentences.ts";

const LEAST = { terms: 3, share: 0.6 };

/** A small model cites the wrong source, or none. So code adds a citation after each sentence that the searches support. */
export function withCitations({ run, sources }: RunningState, answer: string): string {
  const extracts = run.log.filter(is("result")).flatMap((result) => result.extracts ?? []);
  const shown = extracts.flatMap(({ source, sentences }) => sentences.map(({ text }) => ({ source, quote: text })));
  if (shown.length === 0 || answer.includes("```") || citedIn(answer, sources).length > 0) return answer;
  return sentencesOf(answer).reduceRight((cited, { text, end }) => {
    const support = supportFor(sources, text, "", shown);
    const known = termsOf(support.map(({ source, quote }) => `${sources[source - 1]?.title} ${quote}`).join(" "));
    const terms = [...termsOf(text)];
    const borneOut =
      terms.length >= LEAST.terms && terms.filter((term) => known.has(term)).length >= terms.length * LEAST.share;
    return borneOut && !text.includes("|")
      ? `${cited.slice(0, end)} ${citationsOf(support)}${cited.slice(end)}`
      : cited;
  }, answer);
}

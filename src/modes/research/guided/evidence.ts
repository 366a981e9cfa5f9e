// Which sentences the model is shown for a question, and which of them conflict with its answer.
import type { RunningState } from "../../../core/thread/state.ts";
import { selectEvidence, TIGHT_MARGIN } from "../../../documents/ranking.ts";
import type { Quote } from "../../../documents/support.ts";
import { namesIn, termsOf } from "../../../documents/terms.ts";
import type { Question } from "../events.ts";
import { type Page, pagesOf } from "./search.ts";

/** Reading is most of a small model's time, so the first try shows little. More than a later try's only distracts it. */
const SHOWN = { first: { pages: 3, tokens: 400, margin: 0.1 }, later: { pages: 5, tokens: 620 } };
const SHOWN_FOR_A_CELL = { first: { pages: 3, tokens: 260, margin: TIGHT_MARGIN }, later: { pages: 3, tokens: 260 } };
const QUANTITY = /([$€£]?)(\d[\d,.]{0,15}\d|\d) ?(%|\p{L}{1,20})?/gu;

/**
 * The sentences worth showing for a question, grouped by page. Empty when the cycle has brought nothing new.
 * A later try adds to the end of what was shown, so that a local model reads only the rest.
 */
export function evidenceFor(state: RunningState, question: Question): Quote[] {
  const pages = usablePages(state, question);
  const { firstRead, cycleAt } = state.research;
  const isNew = ({ text }: { text: string }): boolean => (firstRead.get(text) ?? 0) > cycleAt;
  if (question.tries > 0 && !pages.some(({ sentences }) => sentences.some(isNew))) return [];
  const wanted = [question.text, question.missing].filter(Boolean).join(" ");
  const limits = (question.cell ? SHOWN_FOR_A_CELL : SHOWN)[question.tries === 0 ? "first" : "later"];
  const best = quotesOf(selectEvidence(pages, wanted, limits));
  const earlier = question.shown ?? question.quotes;
  const added = best.filter(({ quote }) => !earlier.some((one) => one.quote === quote));
  return added.length > 0 ? [...earlier, ...added] : [];
}

/** Leaves out what was disputed, what is about another thing in the comparison, and what a scheduled run has read before. */
function usablePages(state: RunningState, { cell, dispute }: Question): Page[] {
  const { run, research } = state;
  const disputed = research.findings[(dispute?.finding ?? 0) - 1]?.evidence.map(({ quote }) => quote) ?? [];
  const others = (run.log.findLast((event) => event.type === "agenda")?.questions ?? []).flatMap((one) =>
    one.cell && one.cell.subject !== cell?.subject ? [...termsOf(one.cell.subject)] : [],
  );
  const marks = [...termsOf(cell?.subject ?? "")].filter((term) => !others.includes(term));
  const isAbout = (text: string): boolean => marks.length === 0 || marks.some((term) => termsOf(text).has(term));
  const isOld = (text: string): boolean => run.message === undefined && (research.firstRead.get(text) ?? 0) < run.id;
  return pagesOf(state)
    .map((page) => ({
      ...page,
      sentences: page.sentences.filter(
        ({ text }) => !disputed.includes(text) && !isOld(text) && isAbout(`${page.title} ${text}`),
      ),
    }))
    .filter(({ sentences }) => sentences.length > 0);
}

function quotesOf(pages: Page[]): Quote[] {
  return pages.flatMap(({ source, sentences }) => sentences.map(({ text }) => ({ source, quote: text })));
}

/** Sentences under their sources' titles and dates, as the model reads them. */
export function listed({ sources }: RunningState, quotes: Quote[]): string {
  const parts = quotes.map(({ source, quote }, at) => {
    const { title = "", date } = sources[source - 1] ?? {};
    if (source !== quotes[at - 1]?.source) return `\n\n# ${title}${date ? ` (${date})` : ""}\n${quote}`;
    // A table's row or a list's item needs a line of its own.
    return `${/[.!?。]["”)]?$/.test(quotes[at - 1]?.quote ?? "") ? " " : "\n"}${quote}`;
  });
  return parts.join("").trim();
}

/** A sentence of another source that is about the same things, and gives another figure in the answer's unit. */
export function conflictWith(
  state: RunningState,
  question: Question,
  answer: string,
  picked: Quote[],
): Quote | undefined {
  const figuresIn = (text: string): { value: number; unit: string }[] =>
    [...text.matchAll(QUANTITY)].map(([, currency, digits = "", unit = ""]) => ({
      value: Number(digits.replaceAll(",", "")),
      unit: `${currency}${currency && !/illion/.test(unit) ? "" : unit}`,
    }));
  const [given] = figuresIn(answer).filter(({ unit }) => unit.length > 1 || /\P{L}/u.test(unit));
  const source = picked.find(({ quote }) => figuresIn(quote).some(({ value }) => value === given?.value));
  if (!given || !source || /^(?:19|20)\d\d$/.test(`${given.value}`)) return undefined;
  const termsAround = (one: Quote): Set<string> => termsOf(`${state.sources[one.source - 1]?.title} ${one.quote}`);
  const [asked, inSource, inUnit] = [termsOf(question.text), termsAround(source), termsOf(given.unit)];
  const shared = [...asked].filter((term) => inSource.has(term));
  // Where the answer picks out a thing, another thing's figure is no conflict.
  const named = [...termsOf(namesIn(answer).join(" "))].filter(
    (term) => !asked.has(term) && inSource.has(term) && !inUnit.has(term),
  );
  const isAboutSame = (terms: Set<string>): boolean =>
    shared.every((term) => terms.has(term)) && (named.length === 0 || named.some((term) => terms.has(term)));
  return quotesOf(usablePages(state, question)).find((one) => {
    const values = figuresIn(one.quote).flatMap(({ value, unit }) => (unit === given.unit ? value : []));
    const differs = values.length > 0 && values.every((value) => Math.abs(value - given.value) > given.value * 0.02);
    return one.source !== source.source && differs && shared.length > 1 && isAboutSame(termsAround(one));
  });
}

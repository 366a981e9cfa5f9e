// The calls of a guided cycle, and the pages that they bring.

import type { Call } from "../../../core/messages.ts";
import { isOn, type Rules } from "../../../core/ports/services.ts";
import { record, type Step } from "../../../core/ports/step.ts";
import { type DriverEvent, type EventOf, type Focus, is } from "../../../core/thread/events.ts";
import { LINK, linksIn } from "../../../core/thread/links.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { leadsFrom } from "../../../documents/leads.ts";
import type { Candidate } from "../../../documents/ranking.ts";
import { keywordsOf } from "../../../documents/terms.ts";
import type { Question } from "../events.ts";

/** Search engines limit their rate, so few leads are followed, and few pages read for each. */
const LEADS = { links: 4, searches: 3, pagesEach: 2 };
const MOST_GIVEN = 5;
const QUERY_CHARS = 380;
/** The prefix of the notes that hold guided runs' answers. They only summarise evidence, so they never count as any. */
export const OWN_NOTE = "Research: ";

export interface Page extends Candidate {
  source: number;
}

type Wanted = Pick<Call, "name" | "args">;

/** The cycle's first search, and then its leads. Gives nothing once both are done. */
export function searchStep(state: RunningState, rules: Rules, questions: Question[]): Step | undefined {
  const rounds = roundsOf(state).length;
  const [first] = questions as [Question];
  const aspects = questions.flatMap(({ cell }) => cell?.aspect ?? []);
  const question = first.cell ? `${first.cell.subject} ${aspects.join(" ")}` : first.text;
  const begun = cycleOf(state).some((event) => event.type === "reply" && event.purpose === "read");
  if (rounds > 1 || begun) return undefined;

  const focus = {
    question: [
      question,
      first.missing,
      ...keywordsOf(first.dispute?.reason ?? "")
        .filter((word) => word.length > 3)
        .slice(0, 8),
    ]
      .filter(Boolean)
      .join(" "),
  };
  if (rounds === 0) {
    const query = ((questions.length === 1 && first.missing) || focus.question).replace(LINK, "").slice(0, QUERY_CHARS);
    const recall = { name: "memory_search", args: { query } };
    const wanted = [
      { name: "web_search", args: { query } },
      ...(first.tries || first.dispute ? [] : [recall]),
      ...given(state),
    ];
    return calls(
      state,
      wanted.filter(({ name }, at) => at === 0 || isOn(rules, state, name)),
      focus,
    );
  }
  const pages = pagesOf(state).filter(({ source }) => isOnTheWeb(state, source));
  // A row of a comparison is about one thing, so the other names on its pages lead away from it.
  const leads = first.cell || pages.length === 0 ? [] : leadsFrom(pages, focus.question);
  const asked = queriesOf(state.run.log);
  const links = leads.filter((lead) => "url" in lead).slice(0, LEADS.links);
  const names = leads.filter((lead) => "query" in lead && !asked.includes(lead.query)).slice(0, LEADS.searches);
  const wanted = [
    ...links.map((args) => ({ name: "read_page", args })),
    ...names.map((args) => ({ name: "web_search", args })),
  ];
  const usable = wanted.filter(({ name }) => isOn(rules, state, name));
  return usable.length > 0 ? calls(state, usable, { ...focus, pages: LEADS.pagesEach }) : undefined;
}

/** The links in the goal and its steering, and the thread's attachments. */
function given({ run, sources, files }: RunningState): Wanted[] {
  const links = linksIn([run.task, ...(run.log.findLast(is("agenda"))?.steering ?? [])].join(" "));
  const paths = sources.map(({ address }) => address).filter((path) => files.has(path));
  return [
    ...links.slice(-MOST_GIVEN).map((url) => ({ name: "read_page", args: { url } })),
    ...paths.slice(-MOST_GIVEN).map((path) => ({ name: "read_file", args: { path } })),
  ];
}

function calls({ seq }: RunningState, wanted: Wanted[], focus: Focus): Step {
  return record({
    type: "calls",
    text: "",
    calls: wanted.map((call, at) => ({ ...call, id: `guided_${seq}_${at}` })),
    focus,
  });
}

export function searchFailed(state: RunningState): boolean {
  return roundsOf(state)[0]?.[0]?.status !== "ok";
}

/** Only what is public may shape a query. Names in an attachment or a note must not go out to a search engine. */
export function isOnTheWeb({ sources }: RunningState, source: number): boolean {
  return /^https?:/.test(sources[source - 1]?.address ?? "");
}

/** The results of each set of calls in this cycle. A set that a stop cut short is left out, so that it is made again. */
function roundsOf(state: RunningState): EventOf<"result">[][] {
  const cycle = cycleOf(state);
  const results = cycle.filter(is("result"));
  return cycle
    .flatMap((event) => (event.type === "calls" && event.focus ? [event.calls] : []))
    .map((made) => results.filter(({ callId }) => made.some(({ id }) => id === callId)))
    .filter((round) => round.length > 0 && round.every(({ status }) => status !== "stopped"));
}

function cycleOf({ run: { log } }: RunningState): DriverEvent[] {
  return log.slice(log.findLastIndex(is("cycle")));
}

export function queriesOf(log: DriverEvent[]): string[] {
  const made = log.filter(is("calls")).flatMap((event) => event.calls);
  return [...new Set(made.flatMap(({ name, args }) => (name === "web_search" ? String(args.query) : [])))];
}

/** What the present cycle has read. Only the results of its first search keep their rank. */
export function pagesOf(state: RunningState): Page[] {
  const pages = new Map<number, Page>();
  const results = roundsOf(state).flatMap((round) => round.map(({ extracts = [] }) => extracts));
  for (const [nth, extracts] of results.entries()) {
    for (const [rank, { source, sentences }] of extracts.entries()) {
      const { title = "", address = "" } = state.sources[source - 1] ?? {};
      if (!pages.has(source) && !title.startsWith(OWN_NOTE))
        pages.set(source, { source, title: head(title, 40), address, sentences, rank: nth === 0 ? rank : undefined });
    }
  }
  return [...pages.values()];
}

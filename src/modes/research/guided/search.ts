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
import { asksTeam, teamCalls } from "../team.ts";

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

/** The team's own knowledge, the cycle's first search, and then its leads. Gives nothing once all are done. */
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
    const isFirstTry = !first.tries && !first.dispute;
    const team = isFirstTry && roundsOf(state, true).length === 0 ? teamCalls(state, rules, query) : [];
    if (team.length > 0) return record({ type: "calls", text: "", calls: team, focus });
    const recall = { name: "memory_search", args: { query } };
    const wanted = [{ name: "web_search", args: { query } }, ...(isFirstTry ? [recall] : []), ...given(state)];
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

/** Only what is public may shape a query. Names in an attachment, a note or the chat must not go out to a search engine. */
export function isOnTheWeb({ run }: RunningState, source: number): boolean {
  return run.log
    .filter(is("result"))
    .some(({ origin, extracts = [] }) => origin === "web" && extracts.some((one) => one.source === source));
}

/**
 * The results of each set of calls that this cycle made to the web, or else to the team. A set that a stop cut short is
 * left out, so that it is made again.
 */
function roundsOf(state: RunningState, toTeam = false): EventOf<"result">[][] {
  const cycle = cycleOf(state);
  const results = cycle.filter(is("result"));
  return cycle
    .flatMap((event) => (event.type === "calls" && event.focus ? [event.calls] : []))
    .filter((made) => made.some(asksTeam) === toTeam)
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

/**
 * What the present cycle has read. Only the results of its first search, and of asking the team, keep their rank. A page
 * as it is today takes the place of the library's copy.
 */
export function pagesOf(state: RunningState): Page[] {
  const pages = new Map<number, Page>();
  const [web, team] = [roundsOf(state).flat(), roundsOf(state, true).flat()];
  for (const result of [...web, ...team]) {
    const ranked = result === web[0] || team.includes(result);
    for (const [rank, { source, sentences }] of (result.extracts ?? []).entries()) {
      const { title = "", address = "" } = state.sources[source - 1] ?? {};
      if (!pages.has(source) && !title.startsWith(OWN_NOTE))
        pages.set(source, { source, title: head(title, 40), address, sentences, rank: ranked ? rank : undefined });
    }
  }
  return [...pages.values()];
}

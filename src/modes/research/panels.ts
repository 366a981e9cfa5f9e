// What research adds to the thread: one summary that is kept up to date, and the findings to vote on.
import { withLinks } from "../../citations/links.ts";
import { citedIn } from "../../citations/syntax.ts";
import type { Panel } from "../../core/ports/mode.ts";
import { usedOf } from "../../core/thread/budget.ts";
import type { Entry } from "../../core/thread/events.ts";
import type { Run, ThreadState } from "../../core/thread/state.ts";
import { citationsOf } from "../../documents/support.ts";
import { coverageOf, termsOf } from "../../documents/terms.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { summaryOf } from "./brief.ts";
import { disputeText, type Finding, standing } from "./findings.ts";
import { agendaPanel } from "./guided/agenda.ts";

const MOST_TO_VOTE_ON = 3;
const CHANGE_THE_SUMMARY = ["finding", "vote", "finished"];

export function showResearch(state: ThreadState, { seq, event }: Entry): Panel[] {
  const { run, research } = state;
  const panels: Panel[] = [];
  if (event.type === "agenda" && run?.message !== undefined) panels.push(...agendaPanel(event, run.id));
  if (event.type === "answer" && run && !isAside(run))
    panels.push(...restsOn(state, run, event.text).map((finding) => findingPanel(state, finding)));
  if (event.type === "vote" && event.disputed) {
    const text = `👎 ${disputeText(event)}`;
    panels.push({ name: "notice", id: seq, markdown: escapeMarkdown(text), printed: { version: "", text } });
  }
  const [first] = research.findings;
  // A summary of one finding would only repeat it.
  if (!first || (first.question && research.findings.length === 1) || !CHANGE_THE_SUMMARY.includes(event.type))
    return panels;
  // Once there is a report, the list would only repeat it.
  const count = standing(research.findings).length;
  const reported =
    event.type === "finished" && !state.paused && research.findings.every(({ votes }) => votes.size === 0);
  const markdown = reported
    ? `📌 **Findings: ${count}.** Mention me with \`brief\` for all of them, and the numbers to \`/confirm\` or \`/dispute\`.`
    : summaryOf(research.findings);
  return [...panels, { name: "summary", id: first.seq, markdown, lasts: "thread" }];
}

export function whereIs({ research, sources }: ThreadState, run: Run): string {
  const found = standing(research.findings).length;
  const counts = `${sources.length} source${sources.length === 1 ? "" : "s"}, ${found} finding${found === 1 ? "" : "s"}`;
  return usedOf(run, "cycles") > 0 ? `cycle ${usedOf(run, "cycles")}, ${counts}` : "starting";
}

function isAside({ log }: Run): boolean {
  const before = log.at(-2);
  return before?.type === "reply" && before.purpose === "aside";
}

/** This run's findings that the answer cites, those that its opening says the most of first. */
function restsOn({ research, sources }: ThreadState, run: Run, answer: string): Finding[] {
  const cited = new Set(citedIn(answer, sources).map(({ number }) => number));
  const own = standing(research.findings).filter(
    ({ seq, evidence }) => seq > run.id && evidence.some(({ source }) => cited.has(source)),
  );
  const claims = own.map(({ claim }) => termsOf(claim));
  const [opening, whole] = [answer.split("\n\n")[0] ?? "", answer].map(termsOf) as [Set<string>, Set<string>];
  const scored = own.map((finding) => {
    const coverage = coverageOf(finding.claim, claims);
    return { finding, inOpening: coverage(opening), inAll: coverage(whole) };
  });
  const best = scored
    .filter(({ inAll }) => inAll >= 0.5)
    .sort((a, b) => b.inOpening - a.inOpening || b.inAll - a.inAll);
  return best
    .slice(0, MOST_TO_VOTE_ON)
    .map(({ finding }) => finding)
    .sort((a, b) => a.number - b.number);
}

function findingPanel(
  { research, sources }: ThreadState,
  { seq, number, claim, evidence, contradicts }: Finding,
): Panel {
  const replaced = research.findings.find(({ supersededBy }) => supersededBy === number)?.number;
  const relation = contradicts ? ` (contradicts #${contradicts})` : replaced ? ` (replaces #${replaced})` : "";
  const quote = evidence.findLast((one) => one.quote !== claim)?.quote;
  const markdown = `💡 **Finding #${number}**${relation} ${escapeMarkdown(claim)} ${withLinks(citationsOf(evidence), sources)}`;
  return {
    name: "finding",
    id: seq,
    markdown: markdown + (quote ? `\n> “${escapeMarkdown(quote)}”` : ""),
    votable: true,
  };
}

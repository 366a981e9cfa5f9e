// What research adds to the thread: findings to vote on, and one summary that is kept up to date.
import { sourceList } from "../../citations/review.ts";
import type { Panel } from "../../core/ports/mode.ts";
import { usedOf } from "../../core/thread/budget.ts";
import type { Entry, EventOf, InboundEvent } from "../../core/thread/events.ts";
import type { Person } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { summaryOf } from "./brief.ts";
import { disputeText } from "./findings.ts";
import { agendaPanel } from "./guided/agenda.ts";

const FINDINGS_A_CYCLE = 3;
const CHANGE_THE_SUMMARY = ["finding", "vote", "cycle", "finished", "resume"];

export function showResearch(state: ThreadState, { seq, event }: Entry): Panel[] {
  const panels: Panel[] = [];
  if (event.type === "agenda" && state.run?.message !== undefined) panels.push(...agendaPanel(event, state.run.id));
  if (event.type === "finding") panels.push(...findingPanel(state, event, seq));
  if (event.type === "vote" && event.disputed) {
    const text = `👎 ${disputeText(event)}`;
    panels.push({ name: "notice", id: seq, markdown: escapeMarkdown(text), printed: { version: "", text } });
  }
  const { run, paused, research } = state;
  const [first] = research.findings;
  // A summary of one finding would only repeat it.
  if (!first || (first.question && research.findings.length === 1) || !CHANGE_THE_SUMMARY.includes(event.type))
    return panels;
  const cycle = run && usedOf(run, "cycles");
  const markdown = summaryOf(research.findings, cycle ? `cycle ${cycle}` : paused ? "paused" : "up to date");
  return [...panels, { name: "summary", id: first.seq, markdown, lasts: "thread" }];
}

function findingPanel({ research, sources }: ThreadState, { number }: EventOf<"finding">, at: number): Panel[] {
  const finding = research.findings[number - 1];
  const tooMany = (research.findings[number - 1 - FINDINGS_A_CYCLE]?.seq ?? 0) > research.cycleAt;
  // Evidence that is recorded with the finding is shown with it. Later evidence is left to the brief.
  if (!finding || tooMany || at - finding.seq >= finding.evidence.length) return [];
  const { seq, claim, evidence, contradicts } = finding;
  const replaced = research.findings.find(({ supersededBy }) => supersededBy === number)?.number;
  const relation = contradicts ? ` (contradicts #${contradicts})` : replaced ? ` (replaces #${replaced})` : "";
  const quotes = evidence.filter(({ quote }) => quote !== claim).map(({ quote }) => `\n> “${escapeMarkdown(quote)}”`);
  const cited = sources.filter((one) => evidence.some(({ source }) => source === one.number));
  const markdown = `💡 **Finding #${number}**${relation} ${escapeMarkdown(claim)}${quotes.join("\n>")}\n\n${sourceList(cited).slice(cited.length > 1 ? 0 : 2)}`;
  return [{ name: "finding", id: seq, markdown, votable: true }];
}

export function voteOn(
  { research }: ThreadState,
  panel: number,
  by: Person,
  disputed: boolean,
): InboundEvent | undefined {
  const finding = research.findings.find(({ seq }) => seq === panel);
  if (!finding || finding.votes.get(by.id)?.disputed === disputed) return undefined;
  return { type: "vote", finding: finding.number, disputed, by };
}

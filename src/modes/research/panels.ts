// What research adds to the thread: findings to vote on, and one summary that is kept up to date.
import { sourceList } from "../../citations/review.ts";
import { usedOf } from "../../core/budget.ts";
import type { Entry, EventOf, InboundEvent } from "../../core/events.ts";
import type { Panel } from "../../core/mode.ts";
import type { Person } from "../../core/place.ts";
import type { ThreadState } from "../../core/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { summaryOf } from "./brief.ts";
import { disputeText } from "./findings.ts";

const FINDINGS_A_CYCLE = 3;
const CHANGE_THE_SUMMARY = ["finding", "vote", "cycle", "finished", "resume"];

export function showResearch(state: ThreadState, { seq, event }: Entry): Panel[] {
  const panels: Panel[] = [];
  if (event.type === "finding") panels.push(...findingPanel(state, event, seq));
  if (event.type === "vote" && event.disputed) {
    const text = `👎 ${disputeText(event)}`;
    panels.push({ name: "notice", id: seq, markdown: escapeMarkdown(text), printed: { version: "", text } });
  }
  const { run, paused, research } = state;
  const [first] = research.findings;
  if (!first || !CHANGE_THE_SUMMARY.includes(event.type)) return panels;
  const cycle = run && usedOf(run, "cycles");
  const markdown = summaryOf(research.findings, cycle ? `cycle ${cycle}` : paused ? "paused" : "up to date");
  return [...panels, { name: "summary", id: first.seq, markdown, lasts: "thread" }];
}

function findingPanel({ research, sources }: ThreadState, event: EventOf<"finding">, seq: number): Panel[] {
  const { number, claim, quote, contradicts } = event;
  const source = sources[event.source - 1];
  const fresh = research.findings[number - 1]?.seq === seq;
  const tooMany = (research.findings[number - 1 - FINDINGS_A_CYCLE]?.seq ?? 0) > research.cycleAt;
  if (!source || !fresh || tooMany) return [];
  const heading = `💡 **Finding #${number}**${contradicts ? ` (contradicts #${contradicts})` : ""}`;
  const markdown = `${heading} ${escapeMarkdown(claim)}\n> “${escapeMarkdown(quote)}”\n\n${sourceList([source]).slice(2)}`;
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

import type { EventOf, InboundEvent } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import type { Finding } from "./findings.ts";
import { requestOf } from "./starting.ts";

/** A dispute that no research is left to take up starts a run of its own, on that one point. */
export function votesOn(
  state: ThreadState,
  finding: Finding,
  { by, disputed, reason }: Pick<EventOf<"vote">, "by" | "disputed" | "reason">,
): InboundEvent[] {
  const earlier = finding.votes.get(by.id);
  if (earlier?.disputed === disputed && (!reason || reason === earlier.reason)) return [];
  const vote = { type: "vote", finding: finding.number, disputed, reason, by } as const;
  const modes = [state.run?.mode, state.paused?.run.mode, ...state.backlog.map(({ request }) => request?.mode)];
  // A second look with nothing new to go on would only spend another budget.
  const isNew = disputed && !finding.supersededBy && (!finding.wasDisputed || reason !== undefined);
  const reopens = isNew && !modes.some((mode) => mode === "research" || mode === "nonstop");
  return [vote, ...(reopens ? requestOf(state, by, recheckOf(finding), "research") : [])];
}

/** The goal of a run that checks a finding again. */
export function recheckOf({ question, claim, number }: Finding): string {
  return question ?? `Check disputed finding #${number} again, and supersede it if it is wrong: ${claim}`;
}

import { configOf, type Rules } from "../ports/services.ts";
import { type ReadyCall, record, type Step } from "../ports/step.ts";
import type { ApprovalRequest } from "../thread/events.ts";
import { callKey, failure, interrupted } from "../thread/results.ts";
import { isRunning, type OpenCall, type RunningState, type ThreadState } from "../thread/state.ts";

/** Decides what to do about the first open call. A call that needs approval is never run without it. */
export function stepForCall(state: RunningState, open: OpenCall, rules: Rules, now: number): Step {
  const { call, approval } = open;
  if (open.started) return record(interrupted(open));

  const ready = rules.tools.check(call, configOf(rules, state).tools);
  if (typeof ready === "string") return record(failure(call, "invalid", ready));

  if (!approval) {
    const refusal = ready.tool.refusal?.(ready.args, state);
    if (refusal) return record(failure(call, "failed", refusal));
    const request = requestFor(ready, state);
    if (request) return record({ type: "approval", callId: call.id, request });
    return { do: "tools", calls: ready.tool.effect === "none" ? independentCalls(state, rules) : [ready] };
  }
  if (approval.verdict === "approved" || approval.verdict === "all") {
    // The bot may have been restarted with another sandbox since it asked.
    const { sandboxed, network } = ready.tool.approval?.(ready.args, state) ?? approval.request;
    if (sandboxed === approval.request.sandboxed && network === approval.request.network)
      return { do: "tools", calls: [ready] };
    return record(failure(call, "failed", "the sandbox has changed since this was approved, so it did not run."));
  }
  if (approval.verdict === "denied") {
    const denial = failure(call, "denied", `${approval.by?.name} denied this, so it did not run.`);
    return record({ ...denial, text: `${denial.text} Do not try it another way.` });
  }
  if (approval.postedAt === undefined) return { do: "wait" };
  const until = Math.max(approval.postedAt, rules.startedAt) + rules.approvalMs;
  if (now < until) return { do: "wait", until };
  return record(failure(call, "expired", "nobody approved this in time, so it did not run."));
}

export function isAboutToAsk(state: ThreadState, rules: Rules): boolean {
  const open = state.run?.open[0];
  if (!isRunning(state) || !open || open.approval || state.run.stoppedBy) return false;
  const step = stepForCall(state, open, rules, 0);
  return step.do === "record" && step.events[0]?.type === "approval";
}

/** Whether approving a run's commands in advance (⏩) covers this request. */
export function isContained({ sandboxed, network }: ApprovalRequest): boolean {
  return sandboxed && network === "none";
}

/** The approval that a call needs. This is the one place that keeps a call from being repeated behind people's backs. */
function requestFor({ call, tool, args }: ReadyCall, state: RunningState): ApprovalRequest | undefined {
  const request = tool.approval?.(args, state);
  const { trust } = state.run;
  const mayHaveRun = state.mayHaveRun.has(callKey(call));
  if (request) return trust === "all" && isContained(request) && !mayHaveRun ? undefined : request;
  if (tool.effect !== "once" || (trust !== "doubt" && !mayHaveRun)) return undefined;
  return { command: JSON.stringify(call.args, undefined, 2), language: "json", sandboxed: false, network: "open" };
}

/** The leading calls that change nothing and need no approval. They run together. */
function independentCalls(state: RunningState, rules: Rules): ReadyCall[] {
  const calls: ReadyCall[] = [];
  for (const { call } of state.run.open) {
    const ready = rules.tools.check(call, configOf(rules, state).tools);
    if (typeof ready === "string" || ready.tool.effect !== "none") break;
    if (ready.tool.refusal?.(ready.args, state) || requestFor(ready, state)) break;
    calls.push(ready);
  }
  return calls;
}

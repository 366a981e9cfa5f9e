import type { Rules } from "./agent.ts";
import { interrupted, stepForCall } from "./calls.ts";
import { isRunning, type Run, type ThreadState } from "./state.ts";
import { type ModelStep, record, type Step } from "./step.ts";

const BAD_REPLIES_ALLOWED = 3;

/** The next step of a thread: first the rules that hold in every mode, then the run's strategy. Pure. */
export function decide(state: ThreadState, rules: Rules, now: number): Step {
  if (!isRunning(state)) {
    const asked = state.waiting.find((heard) => heard.addressed);
    if (!asked) return { do: "wait" };
    return record({ type: "run", message: asked.seq, mode: asked.event.mode ?? "ask", owner: asked.event.author });
  }
  const { run } = state;
  if (run.stoppedBy) {
    const reason = `Stopped by ${run.stoppedBy.name}.`;
    return record(...run.open.map(interrupted), { type: "finished", outcome: "stopped", reason });
  }
  if (run.open[0]) return stepForCall(state, run.open[0], rules, now);

  const step = rules.strategies[run.mode].next(state);
  return step.do === "model" ? corrected(step, run) : step;
}

/** A strategy never sees an unusable reply, so it asks again. This adds the correction, and then the constraint. */
function corrected(step: ModelStep, { badReplies, misfires }: Run): Step {
  const problem = badReplies.at(-1)?.problem;
  const constrained = !step.schema && step.toolChoice !== "none" && (problem?.swallowed || misfires > 1);
  if (!problem) return { ...step, constrained };
  if (badReplies.length > BAD_REPLIES_ALLOWED) {
    const reason = `The model gave ${badReplies.length} replies in a row that I could not use. Ask again in other words, or try a larger model.`;
    return record({ type: "finished", outcome: "failed", reason });
  }
  return { ...step, instruction: problem.correction, constrained };
}

import { configOf, type Rules } from "../ports/services.ts";
import { type ModelStep, record, type Step } from "../ports/step.ts";
import { overRunBudget } from "../thread/budget.ts";
import { modeOf } from "../thread/mode-fold.ts";
import { interrupted } from "../thread/results.ts";
import { awaitsReply, isRunning, type RunningState, type ThreadState } from "../thread/state.ts";
import { stepForCall } from "./calls.ts";
import { ending } from "./finish.ts";

const BAD_REPLIES_ALLOWED = 3;

/** Decides a thread's next step, with no I/O. The rules that hold in every mode come first, and then the run's mode. */
export function decide(state: ThreadState, rules: Rules, now: number): Step {
  if (state.outdated) return { do: "erase" };
  const [alarm] = rules.modes.flatMap((mode) => mode.alarm?.(state) ?? []).sort((a, b) => a.at - b.at);
  if (alarm && alarm.at <= now) return record(alarm.event);
  const step = nextStep(state, rules, now);
  return alarm && step.do === "wait" ? { do: "wait", until: Math.min(step.until ?? alarm.at, alarm.at) } : step;
}

function nextStep(state: ThreadState, rules: Rules, now: number): Step {
  if (!isRunning(state)) return begin(state, rules, now);
  const { run } = state;
  if (run.stoppedBy) {
    if (run.open.length > 0) return record(...run.open.map(interrupted));
    return record({ type: "finished", outcome: "stopped", reason: `Stopped by ${run.stoppedBy.name}.` });
  }
  if (run.open[0]) return stepForCall(state, run.open[0], rules, now);
  if (awaitsReply(state)) {
    const until = (run.askedAt ?? 0) + rules.questionMs;
    return now < until ? { do: "wait", until } : record({ type: "unanswered" });
  }

  const mode = modeOf(rules.modes, run.mode);
  const step = mode.next(state, rules);
  if (step.do !== "model") return step;
  if (state.unfetched[0]) return { do: "fetch", attachment: state.unfetched[0] };
  const reason = overRunBudget(run, ["dollars", "tokens"]);
  return reason ? { do: "finish", outcome: "paused", reason, answer: mode.soFar?.(state) } : corrected(step, state);
}

/** Starts a run for the oldest request, or else a scheduled run. Several missed times lead to a single run. */
function begin(state: ThreadState, rules: Rules, now: number): Step {
  const { budget, mode: opening } = configOf(rules, state);
  const { seq, request } = state.waiting.find((pending) => pending.request) ?? state.backlog[0] ?? {};
  if (request) {
    const mode = request.mode ?? ((state.spent.modelCalls === 0 && opening) || rules.modes[0].names[0]);
    return record({ type: "run", message: seq, mode, owner: request.author, budget });
  }
  const [next] = rules.modes.flatMap((mode) => mode.scheduled?.(state) ?? []).sort((a, b) => a.at - b.at);
  if (!next || now < next.at) return { do: "wait", until: next?.at };
  return record({ type: "run", mode: next.mode, owner: next.owner, budget });
}

/**
 * A mode never sees an unusable reply, so it asks the same thing again. This tells the model what was wrong, and after
 * repeated failures holds its reply to a schema.
 */
function corrected(step: ModelStep, state: RunningState): Step {
  const { badReplies, failures } = state.run.recovery;
  const problem = badReplies.at(-1)?.problem;
  const constrained = !step.schema && step.toolChoice !== "none" && (problem?.swallowed || failures > 1);
  if (!problem) return { ...step, constrained };
  if (badReplies.length > BAD_REPLIES_ALLOWED) {
    const reason = `The model gave ${badReplies.length} replies in a row that I could not use. Ask again in other words, or try a larger model.`;
    return record({ ...ending(state), outcome: "failed", reason });
  }
  const instruction = step.transient
    ? `${step.instruction}\n\nYou wrote: ${badReplies.at(-1)?.text}\n${problem.correction}`
    : problem.correction;
  return { ...step, instruction, constrained };
}

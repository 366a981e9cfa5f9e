// A plan that will ask for approvals is shown before any of it runs, so that people can start it or have it changed.
import { configOf, type Rules } from "../../core/ports/services.ts";
import { record, type Step } from "../../core/ports/step.ts";
import { type Entry, is } from "../../core/thread/events.ts";
import type { RunningState, ThreadState } from "../../core/thread/state.ts";
import { head } from "../../core/tokens.ts";
import { agrees } from "../replies.ts";
import { askForSteps, stepsOf } from "./planner.ts";
import type { PlanStep } from "./steps.ts";

const START = "Start";

/** Gives nothing once the plan may go ahead. With no reply in time it does, since each command still needs its approval. */
export function preview(state: RunningState, rules: Rules, steps: PlanStep[]): Step | undefined {
  const { log } = state.run;
  const latest = log.findLast(is("plan"));
  if (
    !configOf(rules, state).previews ||
    log.some((event) => event.type === "calls" || (event.type === "plan" && event.started))
  )
    return undefined;
  const since = log.slice(log.findLastIndex(is("plan")));
  if (!since.some(is("said"))) {
    const count = steps.filter((step) => needsApproval(state, rules, step)).length;
    const text = `This plan needs ${count === 1 ? "an approval" : `${count} approvals`} along the way. Start it, or tell me what to change.`;
    return count > 0 ? record({ type: "said", text, asks: true, offers: START }) : undefined;
  }
  const reply = since.findLast(is("reply"));
  if (reply) return record({ type: "plan", steps: stepsOf(reply), seen: reply.seen });

  const said = [...state.transcript, ...state.waiting].filter(
    ({ seq, byline }) => byline && seq > (state.run.message ?? 0),
  );
  const fresh = state.waiting.filter(({ seq, request }) => request && seq > (latest?.seen ?? 0));
  if (fresh.every(({ request }) => agrees(request?.text ?? "")))
    return record({ type: "plan", steps, started: true, seen: state.seq });
  const changes = said.map(({ byline }) => head(byline?.bare.text ?? "", 150)).join("\n");
  const step = askForSteps(state, rules);
  return { ...step, instruction: `${step.instruction}\nThe team wants this changed from the request:\n${changes}` };
}

/** A plan answers the "Start" or the change that it has seen. Left as a request, that would get a run of its own. */
export function applyToPreview({ waiting }: ThreadState, { event }: Entry): void {
  if (event.type !== "plan") return;
  for (const pending of waiting) if (pending.seq <= (event.seen ?? 0)) pending.request = undefined;
}

function needsApproval(state: RunningState, rules: Rules, { id, tool, arguments: args }: PlanStep): boolean {
  const ready = rules.tools.check({ id, name: tool, args }, configOf(rules, state).tools);
  return (
    typeof ready !== "string" && ready.tool.effect === "once" && ready.tool.approval?.(ready.args, state) !== undefined
  );
}

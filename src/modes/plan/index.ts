import type { Mode } from "../../core/ports/mode.ts";
import { isOnSmallModel } from "../../core/ports/services.ts";
import { record, type Step } from "../../core/ports/step.ts";
import { OUTPUT_CHARS } from "../../core/ports/tool.ts";
import { is } from "../../core/thread/events.ts";
import type { Run, RunningState } from "../../core/thread/state.ts";
import { report, tagged, withoutTags } from "../report.ts";
import { analyse, needsAnalysis } from "./analysis.ts";
import { showChecklist } from "./checklist.ts";
import { fill, referencesIn, unsafeUse } from "./placeholders.ts";
import { askForSteps, stepsOf } from "./planner.ts";
import { applyToPreview, preview } from "./preview.ts";
import type { PlanStep } from "./steps.ts";

const REPLANS = { aStep: 2, aRun: 3 };

/** Writes a plan, analyses and runs each step, and then answers. The latest `plan` event says where the run stands. */
export const plan: Mode = {
  names: ["plan"],
  traits: { keepsOutput: true, answersIn: ["report"] },
  brief: "With /plan TASK, people have you write a plan for a task of several steps, and then carry it out.",
  apply: applyToPreview,
  show: showChecklist,
  whereIs(_, { log }) {
    const steps = log.findLast(is("plan"))?.steps.filter(({ status }) => status !== "replaced");
    return steps ? `${steps.filter(({ status }) => status === "done").length} of ${steps.length} steps` : "planning";
  },
  next(state, rules) {
    const { run } = state;
    const last = run.log.at(-1);
    const steps = run.log.findLast(is("plan"))?.steps;
    if (!steps)
      return last?.type === "reply" ? record({ type: "plan", steps: stepsOf(last) }) : askForSteps(state, rules);

    const previewed = preview(state, rules, steps);
    if (previewed) return previewed;
    const step = steps.find(({ status }) => status === "waiting" || status === "running" || status === "replanning");
    if (!step) return report(state, rules, synthesis(steps));
    if (step.status === "running") return revised(steps, step, afterResult(run, step));
    if (step.status === "replanning") {
      if (last?.type !== "reply") return askForSteps(state, rules, steps, step);
      const replaces = { id: step.replaces?.id ?? step.id, attempt: (step.replaces?.attempt ?? 0) + 1 };
      const added = stepsOf(last).map((one) => ({ ...one, replaces }));
      return revised(steps, step, { ...step, status: added.length ? "replaced" : "failed" }, ...added);
    }
    if (!outputsFor(step.arguments, steps, run)) return revised(steps, step, { ...step, status: "skipped" });
    if (!needsAnalysis(state, rules, step)) return start(state, steps, step, step.description);
    // With an earlier result missing, a small model makes one up, and this step would pass that on as fact.
    if (isOnSmallModel(rules, state) && steps.some(({ status }) => status === "failed" || status === "refused"))
      return revised(steps, step, { ...step, status: "skipped" });
    return last?.type === "reply" ? start(state, steps, step, last.text) : analyse(state, rules, step);
  },
};

function revised(steps: PlanStep[], old: PlanStep, ...replacements: PlanStep[]): Extract<Step, { do: "record" }> {
  return {
    do: "record",
    events: [{ type: "plan", steps: steps.flatMap((step) => (step === old ? replacements : step)) }],
  };
}

function start({ run, seq }: RunningState, steps: PlanStep[], step: PlanStep, analysis: string): Step {
  const { inside, outside } = tagged(analysis, "arguments");
  const proposed = { ...step.arguments, ...objectIn(inside) };
  const usable = !unsafeUse(step.tool, proposed) && outputsFor(proposed, steps, run);
  const args = usable ? proposed : step.arguments;
  const outputs = outputsFor(args, steps, run) ?? new Map();
  const call = { id: `plan_${seq}`, name: step.tool, args };
  const calls = [{ ...call, args: outputs.size ? fill(step.tool, args, outputs) : args }];
  const { events } = revised(steps, step, { ...step, status: "running" });
  const tooLong = [...outputs].find(([, text]) => text.length > OUTPUT_CHARS)?.[0];
  events.push({ type: "calls", text: withoutTags(outside), calls: tooLong ? [call] : calls, asWritten: [call] });
  if (tooLong) {
    const text = `Error from ${call.name}: the output of ${tooLong} is over ${OUTPUT_CHARS} characters, too long to pass on. Pass it in a file.`;
    events.push({ type: "result", callId: call.id, status: "failed", text });
  }
  return record(...events);
}

function objectIn(json: string | undefined): Record<string, unknown> {
  try {
    const value = JSON.parse(json ?? "{}");
    return typeof value === "object" && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}

/** The outputs that these arguments use, or nothing if one is missing. A replaced step gives its replacement's output. */
function outputsFor(args: PlanStep["arguments"], steps: PlanStep[], { log }: Run): Map<string, string> | undefined {
  const outputs = new Map<string, string>();
  const behind = steps.filter(({ status }) => status !== "waiting");
  for (const id of referencesIn(args)) {
    const named = behind.findLast((step) => step.id === id);
    const original = named?.replaces?.id ?? id;
    const source = named?.status === "replaced" ? behind.findLast((step) => step.replaces?.id === original) : named;
    const result = log.filter(is("result")).find(({ callId }) => callId === source?.callId);
    if (source?.status !== "done" || !result) return undefined;
    outputs.set(id, result.output ?? result.text);
  }
  return outputs;
}

/** A step may lead to further calls, such as an install and a rerun. The last result decides its status. */
function afterResult({ log }: Run, step: PlanStep): PlanStep {
  const { status, callId } = log.findLast(is("result")) ?? {};
  if (status === "ok") return { ...step, status: "done", callId };
  if (status === "denied" || status === "expired") return { ...step, status: "refused" };
  // Starting the step afresh would repeat any call of its that has already run.
  const begun = log.slice(log.findLastIndex(is("plan"))).some(is("started"));
  if (status === "stopped" && !begun) return { ...step, status: "waiting" };
  const replans = log.filter(is("reply")).filter(({ purpose }) => purpose === "replan").length;
  const mayReplan = replans < REPLANS.aRun && (step.replaces?.attempt ?? 0) < REPLANS.aStep;
  return { ...step, status: mayReplan ? "replanning" : "failed" };
}

function synthesis(steps: PlanStep[]): string {
  const undone = steps.filter(({ status }) => status !== "done" && status !== "replaced");
  const list = undone.map(({ description, status }) => `- ${description} (${status})`).join("\n");
  const task = "The plan is over. Answer the request from the results, and anything that people said meanwhile.";
  return undone.length ? `${task} Say plainly that these steps were not done:\n${list}` : task;
}

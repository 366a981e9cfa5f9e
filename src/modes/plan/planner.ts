// Asks the model for steps, and checks them before anything runs.
import { z } from "zod";
import { type ModelReply, objectSchema, type ToolSpec } from "../../core/messages.ts";
import { configOf, isOnSmallModel, type Rules } from "../../core/ports/services.ts";
import type { ModelStep } from "../../core/ports/step.ts";
import { signatureOf } from "../../core/ports/toolbox.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { referencesIn, unsafeUse } from "./placeholders.ts";
import { askByExample, askForRetry, isWorthShowing } from "./small-model.ts";
import type { PlanStep } from "./steps.ts";
import { MOST_STEPS, stepList } from "./steps.ts";

const NOT_PLANNED = ["think", "more_tools", "read_more", "stop", "record_finding", "start_research", "watch"];
const FORM = `Reply with JSON only: {"steps": [{"id": "s1", "tool": "…", "arguments": {…}, "description": "…"}]}. An argument may hold {{s1.output}}, the text that an earlier step gave.`;
const stepsSchema = z
  .array(
    z.object({
      id: z.coerce.string().regex(/^[\w-]{1,40}$/, "An id is a short word, such as s1."),
      tool: z.string(),
      arguments: z.record(z.string(), z.unknown()).default({}),
      description: z.string().transform((text) => text.replace(/\s+/g, " ").slice(0, 120)),
    }),
  )
  .max(MOST_STEPS);

/** Asks for a whole plan, or for the steps that stand in for `failed`. */
export function askForSteps(state: RunningState, rules: Rules, plan: PlanStep[] = [], failed?: PlanStep): ModelStep {
  // Once people have refused a command, a replacement step may not ask them to approve another.
  const refused = plan.some(({ status }) => status === "refused");
  const small = isOnSmallModel(rules, state);
  const tools = rules.tools
    .list(configOf(rules, state).tools)
    .filter((tool) => !NOT_PLANNED.includes(tool.name) && !(refused && tool.effect === "once" && tool.approval))
    // Anthropic takes 24 optional arguments in a schema, and the canvas alone has eight.
    .filter(({ group = "" }) => (!small && group !== "canvas") || isWorthShowing(group, state.run.task))
    .map((tool) => rules.tools.spec(tool));
  const list = tools.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`).join("\n");
  const task = failed
    ? `Step ${failed.id} failed. Write only the steps that replace it, with new ids, or no steps if nothing else can work.`
    : "Plan the request above, in as few steps as will do. Each step calls one tool. The answer is written afterwards, and is not a step.";
  const usual = { instruction: `${task}\nTools:\n${list}\n${FORM}`, schema: objectSchema({ steps: stepList(tools) }) };
  const simpler = failed ? askForRetry(state, tools, list, failed) : askByExample(state, tools, list);
  return {
    do: "model",
    purpose: failed ? "replan" : "plan",
    ...(small ? simpler : usual),
    // With JSON in its history, a small model writes everything after it as JSON too.
    transient: small || undefined,
    unstreamed: true,
    read(reply: ModelReply): ModelReply {
      if (reply.problem) return reply;
      const steps = parseSteps(reply.text, plan);
      const problem = typeof steps === "string" ? steps : problemWith(steps, tools, plan, failed, rules);
      if (problem) return { ...reply, problem: { correction: `That plan cannot run: ${problem}\n${FORM}` } };
      return { ...reply, text: JSON.stringify({ steps }), raw: reply.raw ?? reply.text };
    },
  };
}

/** The steps of a reply that has passed the check. */
export function stepsOf({ text }: ModelReply): PlanStep[] {
  return stepsSchema.parse(JSON.parse(text).steps).map((step) => ({ ...step, status: "waiting" }));
}

type Written = z.output<typeof stepsSchema>;

function parseSteps(text: string, plan: PlanStep[]): Written | string {
  try {
    // A server with no constrained decoding may put a fence or a sentence around the JSON.
    const json = JSON.parse(
      text.slice(text.search(/[[{]/), Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1),
    );
    const parsed = stepsSchema.safeParse(json.steps ?? json.plan ?? json);
    return parsed.success ? withoutCopies(parsed.data, plan) : z.prettifyError(parsed.error).slice(0, 500);
  } catch {
    return "it is not valid JSON.";
  }
}

/** Asked to replace one step, a small model writes out the rest of the plan as well. */
function withoutCopies(steps: Written, plan: PlanStep[]): Written {
  const callOf = ({ id, tool, arguments: args }: Written[number]): string => JSON.stringify([id, tool, args]);
  const waiting = plan.filter(({ status }) => status === "waiting").map(callOf);
  const fresh = steps.filter((step) => !waiting.includes(callOf(step)));
  return fresh.length > 0 ? fresh : steps;
}

function problemWith(
  steps: Written,
  tools: ToolSpec[],
  plan: PlanStep[],
  failed: PlanStep | undefined,
  rules: Rules,
): string | undefined {
  const taken = plan.filter(({ status }) => status !== "replanning" && status !== "replaced").map(({ id }) => id);
  const earlier = plan.flatMap(({ id, status, replaces }) =>
    status === "done" ? [id, ...(replaces && replaces.id !== failed?.replaces?.id ? [replaces.id] : [])] : [],
  );
  for (const { id, tool, arguments: args } of steps) {
    if (taken.includes(id))
      return `the id ${id} is used twice.${failed ? ` Write only what replaces ${failed.id}: the other steps stay.` : ""}`;
    if (!tools.some(({ name }) => name === tool)) return `step ${id} uses ${tool}, which is not among the tools.`;
    const unknown = referencesIn(args).find((reference) => !earlier.includes(reference));
    if (unknown) return `step ${id} uses {{${unknown}.output}}, and ${unknown} is not an earlier step.`;
    const checked = unsafeUse(tool, args) ?? rules.tools.check({ id, name: tool, args }, undefined);
    if (typeof checked === "string") return `in step ${id}, ${checked}`;
    taken.push(id);
    earlier.push(id);
  }
  return undefined;
}

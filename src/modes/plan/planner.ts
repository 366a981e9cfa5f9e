// Asks the model for steps, and checks them before anything runs.
import { z } from "zod";
import { configOf, isOnSmallModel, type Rules } from "../../core/agent.ts";
import type { JsonSchema, ModelReply, ToolSpec } from "../../core/model.ts";
import type { RunningState } from "../../core/state.ts";
import type { ModelStep } from "../../core/step.ts";
import { head } from "../../core/tokens.ts";
import { signatureOf } from "../../core/toolbox.ts";
import type { PlanStep } from "./events.ts";
import { referencesIn, unsafeUse } from "./placeholders.ts";

const MOST_STEPS = 12;
const NOT_PLANNED = ["think", "more_tools", "read_more", "stop", "record_finding"];
/** A small model is shown these groups only when the task has a word that calls for them. */
const RARELY_NEEDED: Record<string, RegExp> = {
  canvas: /canvas|draw|sketch|paint|diagram/i,
  memory: /memor|remember|recall|note|forget/i,
  research: /\b(?:ask|tell|message)\b/i,
};
const FORM = `Reply with JSON only: {"steps": [{"id": "s1", "tool": "…", "arguments": {…}, "description": "…"}]}. An argument may hold {{s1.output}}, the text that an earlier step gave.`;
/** Unless it first lists the actions, after an example, a small model plans only the first part of a request. */
const WORKED_FORM = `Plan the request. List its actions, then write one step for each action. A step calls one tool. An argument may hold {{s1.output}}, the text that an earlier step gave. In Python, use only the standard library.
For example, "Get the price of tea from https://example.org/tea, double it, and save that to tea.txt" is: {"actions": ["Read the page", "Double the price", "Save it"], "steps": [{"id": "s1", "description": "Read the page", "tool": "read_page", "arguments": {"url": "https://example.org/tea"}}, {"id": "s2", "description": "Double the price", "tool": "calculate", "arguments": {"expression": "price * 2"}}, {"id": "s3", "description": "Save it", "tool": "write_file", "arguments": {"path": "tea.txt", "content": "{{s2.output}}"}}]}
Now plan this, in the same JSON:`;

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
  // Once people have refused a command, no replacement may bring another before them.
  const refused = plan.some(({ status }) => status === "refused");
  const small = isOnSmallModel(rules, state);
  const tools = rules.tools
    .list(configOf(rules, state).tools)
    .filter((tool) => !NOT_PLANNED.includes(tool.name) && !(refused && tool.effect === "once" && tool.approval))
    .filter(({ group = "" }) => !small || (RARELY_NEEDED[group]?.test(state.run.task) ?? true))
    .map((tool) => rules.tools.spec(tool));
  const task = failed
    ? `${small ? `The plan:\n${plan.map(outline).join("\n")}\n` : ""}Step ${failed.id} failed. Write only the steps that replace it, with new ids, or no steps if nothing else can work.`
    : "Plan the request above, in as few steps as will do. Each step calls one tool. The answer is written afterwards, and is not a step.";
  const list = tools.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`).join("\n");
  const worked = small && !failed;
  return {
    do: "model",
    purpose: failed ? "replan" : "plan",
    instruction: worked
      ? `Tools:\n${list}\n${WORKED_FORM} ${head(state.run.task, 200)}`
      : `${task}\nTools:\n${list}\n${FORM}`,
    schema: schemaOf(tools, worked),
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

function outline({ id, description, status }: PlanStep): string {
  return `${id}: ${description} (${status})`;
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

export function objectSchema(properties: Record<string, unknown>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

function schemaOf(tools: ToolSpec[], withActions: boolean): JsonSchema {
  const text = { type: "string" };
  const anyOf = tools.map(({ name, parameters }) =>
    objectSchema({ id: text, description: text, tool: { ...text, enum: [name] }, arguments: parameters }),
  );
  const actions = { type: "array", items: text, maxItems: MOST_STEPS };
  return objectSchema({ ...(withActions && { actions }), steps: { type: "array", items: { anyOf } } });
}

// How a small model is asked for a plan, and for the step that replaces a failed one.

import { objectSchema, type ToolSpec } from "../../core/messages.ts";
import type { ModelStep } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { head, tail } from "../../core/tokens.ts";
import type { PlanStep } from "./steps.ts";
import { MOST_STEPS, stepList, TEXT } from "./steps.ts";

type Wording = Pick<ModelStep, "instruction" | "schema">;

/** A small model is shown these groups only when the task has a word that calls for them. */
const RARELY_NEEDED: Record<string, RegExp> = {
  canvas: /canvas|draw|sketch|paint|diagram/i,
  memory: /memor|remember|recall|note|forget/i,
  team: /\b(?:chat|channel|library|we|our)\b/i,
  later: /remind/i,
  research: /\b(?:ask|tell|message)\b/i,
};
/** Unless it first lists the actions, after an example, a small model plans only the first part of a request. */
const WORKED_FORM = `Plan the request. List its actions, then write one step for each action. A step calls one tool. An argument may hold {{s1.output}}, the text that an earlier step gave. In Python, use only the standard library.
For example, "Get the price of tea from https://example.org/tea, double it, and save that to tea.txt" is: {"actions": ["Read the page", "Double the price", "Save it"], "steps": [{"id": "s1", "description": "Read the page", "tool": "read_page", "arguments": {"url": "https://example.org/tea"}}, {"id": "s2", "description": "Double the price", "tool": "calculate", "arguments": {"expression": "price * 2"}}, {"id": "s3", "description": "Save it", "tool": "write_file", "arguments": {"path": "tea.txt", "content": "{{s2.output}}"}}]}
`;
/** Without this hint, a small model takes the header for a row of data, and the error does not help it to see why. */
const CSV_HINT = "Read a CSV file with csv.DictReader, by its columns' names.\n";

export function isWorthShowing(group: string, task: string): boolean {
  return RARELY_NEEDED[group]?.test(task) ?? true;
}

export function askByExample({ run }: RunningState, tools: ToolSpec[], list: string): Wording {
  const actions = { type: "array", items: TEXT, maxItems: MOST_STEPS };
  const hint = /csv\b/i.test(run.task) ? CSV_HINT : "";
  return {
    instruction: `Tools:\n${list}\n${WORKED_FORM}${hint}Now plan this, in the same JSON: ${head(run.task, 200)}`,
    schema: objectSchema({ actions, steps: stepList(tools.map(withoutPart)) }),
  };
}

/** Asks for one step under a fixed id, because a small model that is asked for several writes the whole plan again. */
export function askForRetry({ run }: RunningState, tools: ToolSpec[], list: string, failed: PlanStep): Wording {
  const error = tail(run.log.findLast(is("result"))?.text ?? "", 100);
  const id = `r${run.steps}`;
  return {
    instruction: `Tools:\n${list}\nStep ${failed.id} failed. Write only one step that replaces it. It was to: ${failed.description}\nThe error: ${error}\n${failed.tool === "python" ? "Put each statement on its own line.\n" : ""}Reply in JSON: {"fix": "what to change, in one sentence", "steps": [{"id": "${id}", "description": "…", "tool": "…", "arguments": {the corrected arguments}}]}`,
    schema: objectSchema({ fix: TEXT, steps: { ...stepList(tools, { ...TEXT, enum: [id] }), maxItems: 1 } }),
  };
}

/** Nobody knows which part of a page is wanted before reading it, but a small model fills in whatever it is offered. */
function withoutPart(tool: ToolSpec): ToolSpec {
  if (tool.name !== "read_page") return tool;
  const { part: _, ...properties } = tool.parameters.properties as Record<string, unknown>;
  return { ...tool, parameters: { ...tool.parameters, properties } };
}

// The model's look at a step before it runs, which may change the step's arguments.
import { z } from "zod";
import { isOnSmallModel, type Rules } from "../../core/agent.ts";
import { is } from "../../core/events.ts";
import type { ModelReply } from "../../core/model.ts";
import type { RunningState } from "../../core/state.ts";
import type { ModelStep } from "../../core/step.ts";
import { jsonIn, optional } from "../judgement.ts";
import type { PlanStep } from "./events.ts";
import { objectSchema } from "./planner.ts";

const filledShape = z.object({ known: z.string(), arguments: z.looseObject({}) });

export function analyse(
  state: RunningState,
  rules: Rules,
  { id, tool, arguments: args, description }: PlanStep,
): ModelStep {
  const step = { do: "model", purpose: "analysis", unstreamed: true } as const;
  const next = `Next is step ${id}: ${description}. It calls ${tool} with ${JSON.stringify(args)}`;
  const known = rules.tools.list().find(({ name }) => name === tool);
  // A small model guesses at results when it plans, and never offers a correction. So it is made to write them afresh.
  if (known && state.run.log.some(is("result")) && isOnSmallModel(rules, state)) {
    const instruction = `${next}\nThose arguments were written before the results above were known. Reply in JSON: {"known": "what the results say that this step needs, in one sentence", "arguments": {the arguments again, with the real values}}`;
    const schema = objectSchema({ known: { type: "string" }, arguments: rules.tools.spec(known).parameters });
    return { ...step, instruction, schema, read: asTagged };
  }
  const instruction = [
    next,
    "In one or two sentences, say what you have learned so far and what this step adds. Do not call the tool.",
    "If the results so far call for other arguments, add them as JSON inside <arguments></arguments>.",
  ].join("\n");
  return { ...step, instruction, toolChoice: "none", read: optional };
}

function asTagged(written: ModelReply): ModelReply {
  const reply = optional(written);
  const filled = jsonIn(reply, filledShape);
  if (!filled) return reply.text.startsWith("{") ? { ...reply, text: "", raw: reply.text } : reply;
  return {
    ...reply,
    text: `${filled.known}\n<arguments>${JSON.stringify(filled.arguments)}</arguments>`,
    raw: reply.text,
  };
}

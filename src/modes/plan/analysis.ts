// The model's look at a step before it runs, which may change the step's arguments.
import { z } from "zod";
import { type ModelReply, objectSchema } from "../../core/messages.ts";
import { isOnSmallModel, type Rules } from "../../core/ports/services.ts";
import type { ModelStep } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { head } from "../../core/tokens.ts";
import { jsonIn, optional } from "../judgement.ts";
import { stepsOf } from "./planner.ts";
import type { PlanStep } from "./steps.ts";

const filledShape = z.object({ known: z.string(), arguments: z.looseObject({}) });

/** A small model is spared this where it does harm: before there are results, and when the request gave the arguments. */
export function needsAnalysis(state: RunningState, rules: Rules, { arguments: args }: PlanStep): boolean {
  if (!isOnSmallModel(rules, state)) return true;
  const { log, task } = state.run;
  const written = log.findLastIndex(
    (event) => event.type === "reply" && /^(?:re)?plan$/.test(event.purpose) && stepsOf(event).length > 0,
  );
  const given = Object.values(args).every((value) => typeof value !== "string" || task.includes(value));
  return !given && log.slice(written).some(is("result"));
}

export function analyse(
  state: RunningState,
  rules: Rules,
  { id, tool, arguments: args, description }: PlanStep,
): ModelStep {
  const step = { do: "model", purpose: "analysis", unstreamed: true } as const;
  const next = `Next is step ${id}: ${description}. It calls ${tool} with ${JSON.stringify(args)}`;
  const known = rules.tools.list().find(({ name }) => name === tool);
  // A small model guesses at results when it plans, and never offers a correction. So it is made to write them afresh.
  if (known && isOnSmallModel(rules, state)) {
    // If it is shown its own guess at a sum, such as "price * 2", it copies the guess.
    const opening =
      tool === "calculate"
        ? `Next is step ${id}: ${description}. It calls ${tool}. Write the expression with numbers and operators, and no words.`
        : `${next}\nThose arguments were written before the results above were known.`;
    const instruction = `${opening}\nThe request is: ${head(state.run.task, 200)}\nReply in JSON: {"known": "the facts from the results that the request needs, in one sentence", "arguments": {its arguments, with the real values}}`;
    const schema = objectSchema({ known: { type: "string" }, arguments: rules.tools.spec(known).parameters });
    return { ...step, instruction, schema, transient: true, read: asTagged };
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

// A judgement is one small question to the model. It is asked apart from the conversation, and answered in JSON.

import { z } from "zod";
import type { ModelReply } from "../core/messages.ts";
import type { ModelStep } from "../core/ports/step.ts";
import type { Purpose } from "../core/thread/events.ts";

const SYSTEM = "You are a careful researcher. Use only the sources given.";

export function judgement(
  purpose: Purpose,
  instruction: string,
  shape: z.ZodObject,
  maxTokens: number,
  form = "",
): ModelStep {
  const { $schema: _, ...schema } = z.toJSONSchema(shape);
  return {
    do: "model",
    purpose,
    instruction,
    schema,
    standalone: { system: `${SYSTEM} ${form}`.trim(), maxTokens },
    transient: true,
    unstreamed: true,
    read: optional,
  };
}

/** What a reply says, if it is JSON of this shape. A server with no constrained decoding may put text around it. */
export function jsonIn<Shape extends z.ZodType>({ text }: ModelReply, shape: Shape): z.output<Shape> | undefined {
  try {
    return shape.parse(JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)));
  } catch {
    return undefined;
  }
}

/** Reads a reply that the run can do without. An unusable one counts as empty, and is not asked for again. */
export function optional({ problem, ...reply }: ModelReply): ModelReply {
  return problem ? { ...reply, text: "", raw: reply.raw ?? reply.text } : reply;
}

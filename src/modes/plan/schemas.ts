import type { JsonSchema, ToolSpec } from "../../core/messages.ts";

export const MOST_STEPS = 12;
export const TEXT = { type: "string" };

export function objectSchema(properties: Record<string, unknown>): JsonSchema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** A list of steps, each with the arguments of its own tool. */
export function stepList(tools: ToolSpec[], id: JsonSchema = TEXT): JsonSchema {
  const anyOf = tools.map(({ name, parameters }) =>
    objectSchema({ id, description: TEXT, tool: { ...TEXT, enum: [name] }, arguments: parameters }),
  );
  return { type: "array", items: { anyOf } };
}

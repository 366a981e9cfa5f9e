// A plan's steps: as they are journalled, and as the JSON Schema under which the model writes them.
import { type JsonSchema, objectSchema, type ToolSpec } from "../../core/messages.ts";
export interface PlanStep {
  id: string;
  tool: string;
  arguments: Record<string, unknown>;
  description: string;
  status: "waiting" | "running" | "done" | "replanning" | "replaced" | "failed" | "refused" | "skipped";
  /** The id of the original step that this one stands in for, and which try at that step it belongs to. */
  replaces?: { id: string; attempt: number };
  /** The call whose result is this step's output. */
  callId?: string;
}

declare module "../../core/thread/events.ts" {
  interface Purposes {
    plan: "plan" | "replan" | "analysis";
  }
  interface DriverEvents {
    /** The whole plan, as it now stands. It takes in the changes asked for up to position `seen`. `started` ends its preview. */
    plan: { type: "plan"; steps: PlanStep[]; seen?: number; started?: boolean };
  }
}

export const MOST_STEPS = 12;
export const TEXT = { type: "string" };

/** A list of steps, each with the arguments of its own tool. */
export function stepList(tools: ToolSpec[], id: JsonSchema = TEXT): JsonSchema {
  const anyOf = tools.map(({ name, parameters }) =>
    objectSchema({ id, description: TEXT, tool: { ...TEXT, enum: [name] }, arguments: parameters }),
  );
  return { type: "array", items: { anyOf } };
}

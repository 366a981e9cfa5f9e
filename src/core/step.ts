import type { DriverEvent, Outcome } from "./events.ts";
import type { Call, ModelRequest } from "./model.ts";
import type { RunningState } from "./state.ts";
import type { Tool } from "./tool.ts";

export interface ModelStep extends Pick<ModelRequest, "toolChoice" | "constrained" | "schema"> {
  do: "model";
  /** Journalled with the reply, so that the strategy knows what it is looking at. */
  purpose: string;
  /** Said to the model after everything else. */
  instruction?: string;
  /** Groups of tools to offer beside the thread's own. */
  groups?: string[];
  /** The reply is not meant for people as it stands, so no draft shows it. */
  unstreamed?: boolean;
}

/** A call whose tool exists, whose arguments are valid and whose approval, if it needs one, was given. */
export interface ReadyCall {
  call: Call;
  tool: Tool;
  args: Record<string, unknown>;
}

export interface ToolsStep {
  do: "tools";
  calls: ReadyCall[];
}

export interface FinishStep {
  do: "finish";
  outcome: Outcome;
  answer: string;
}

export type Step =
  | ModelStep
  | FinishStep
  | ToolsStep
  | { do: "record"; events: DriverEvent[] }
  /** Until an event arrives, or until the given time. */
  | { do: "wait"; until?: number };

/** Pure: no I/O, clock or loop. It is asked only when the run has no open call. */
export interface Strategy {
  next(state: RunningState): Step;
}

export function record(...events: DriverEvent[]): Step {
  return { do: "record", events };
}

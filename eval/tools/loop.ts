import type { Call, ModelReply } from "../../src/core/messages.ts";
import type { Tool } from "../../src/core/ports/tool.ts";

export const MAX_STEPS = 6;

/** Every loop gets the same question and the same tool, with the same check of its arguments. */
export interface Task {
  question: string;
  tool: Tool;
  /** BFCL's functions exist only as declarations, so the run ends at the first valid call. */
  endsAtCall: boolean;
}

export interface Attempt {
  /** `unusable`: the loop gave up because it could not read the model's reply. */
  end: "answered" | "called" | "limit" | "unusable";
  answer: string;
  /** Every call that the loop understood, valid or not. */
  calls: Omit<Call, "id">[];
  replies: ModelReply[];
}

export type Loop = (task: Task) => Promise<Attempt>;

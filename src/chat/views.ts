import type { ApprovalRequest, ResultStatus } from "../core/events.ts";
import type { Person } from "../core/place.ts";

export interface ActionView {
  callId: string;
  tool: string;
  /** The arguments, as people read them. */
  input: string;
  result?: { status: ResultStatus; preview: string };
}

export interface StepView {
  /** Unique in the thread. */
  id: number;
  thought: string;
  actions: ActionView[];
}

export interface ApprovalView {
  kind: "approval";
  callId: string;
  tool: string;
  request: ApprovalRequest;
  owner: Person;
  /** How it ended, in words. Absent while it is pending. */
  outcome?: string;
}

/** What one reply in a thread shows. */
export type View =
  | { kind: "steps"; steps: StepView[] }
  | { kind: "draft"; text: string }
  | { kind: "answer"; text: string }
  /** Plain text. A `loud` one stands in for an answer, so it notifies people. */
  | { kind: "notice"; text: string; loud?: boolean }
  | ApprovalView;

import type { Panel } from "../core/ports/mode.ts";
import type { ApprovalRequest, ResultStatus } from "../core/thread/events.ts";
import type { FileInfo, Person } from "../core/thread/place.ts";

export interface ActionView {
  callId: string;
  tool: string;
  /** The arguments, as people read them. */
  input: string;
  /** How far a long call has got. */
  progress?: string;
  result?: { status: ResultStatus; preview: string };
}

export interface StepView {
  /** Unique in the thread. */
  id: number;
  thought: string;
  actions: ActionView[];
  /** The cycle that it belongs to. Such a step is shown in brief. */
  cycle?: number;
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
  /** A `report` comes of a plan or of research, and may be shown as a document. */
  | { kind: "answer"; text: string; files?: FileInfo[]; report?: { request: string; at: number } }
  /** From the model, in the middle of a run. `asks` is the person to mention, when it waits for a reply. */
  | { kind: "message"; text: string; asks?: Person }
  /** Plain text. A `loud` one stands in for an answer, so it notifies people. ▶️ on it `resumes` that run. */
  | { kind: "notice"; text: string; loud?: boolean; resumes?: number; files?: FileInfo[]; mention?: Person }
  | ({ kind: "panel" } & Panel)
  | ApprovalView;

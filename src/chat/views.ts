import type { Panel } from "../core/ports/mode.ts";
import type { ApprovalRequest, ResultStatus } from "../core/thread/events.ts";
import type { FileInfo, Person } from "../core/thread/place.ts";

export interface ActionView {
  callId: string;
  tool: string;
  /** The arguments, as people read them. */
  input: string;
  /** The argument that says most, such as a query or a command. */
  subject: string;
  /** How far a long call has got. */
  progress?: string;
  result?: { status: ResultStatus; preview: string };
}

export interface StepView {
  /** Unique in the thread. */
  id: number;
  thought: string;
  /** The thought stands in the run's plan already, so a chat need not repeat it. */
  isPlanned?: boolean;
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
  /** The model's reason for the call, or else the request that led to it. */
  why: string;
  /** How it ended, in words. Absent while it is pending. */
  outcome?: string;
}

/** What one reply in a thread shows. */
export type View =
  /** `stops` is the run that a Stop button on it would stop. */
  | { kind: "steps"; steps: StepView[]; stops?: number }
  | { kind: "draft"; text: string }
  /** A `report` comes of a plan or of research, and may be shown as a document. */
  | { kind: "answer"; text: string; files?: FileInfo[]; report?: { request: string; at: number } }
  /** From the model, in the middle of a run. `asks` is the person to mention, when it waits for a reply. */
  | { kind: "message"; text: string; asks?: Person; offers?: { reply: string; run: number } }
  /** Plain text. A `loud` one stands in for an answer, so it notifies people. ▶️ on it `resumes` that run. */
  | { kind: "notice"; text: string; loud?: boolean; resumes?: number; files?: FileInfo[]; mention?: Person }
  | ({ kind: "panel"; stops?: number } & Panel)
  | ApprovalView;

/** A table for a platform that draws its own. A cell is a row of words and links. */
export type TableView = { rightAligned: boolean[]; rows: { text: string; url?: string }[][][] };

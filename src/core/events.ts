import type { ModelReply } from "./model.ts";
import type { Person, Place } from "./place.ts";

export type Mode = "ask";

export interface ApprovalRequest {
  /** Exactly what will run. */
  command: string;
  /** For syntax colouring. */
  language: string;
  sandboxed: boolean;
  network: "none" | "open";
}

export type Verdict = "approved" | "denied";
export type ResultStatus = "ok" | "failed" | "invalid" | "denied" | "expired" | "stopped" | "unknown";
export type Outcome = "answered" | "limit" | "stopped" | "failed";

/** What people did, and what delivery did. Appended unconditionally. */
export type InboundEvent =
  /** `id` is the platform's. A message that is not `addressed` to the bot is only context. */
  | { type: "message"; id: string; place: Place; author: Person; text: string; addressed: boolean; mode?: Mode }
  | { type: "command"; id: string; place: Place; name: string; by: Person }
  | { type: "decision"; id: string; callId: string; verdict: Verdict; by: Person }
  /** An approval request reached the thread, so its clock runs. */
  | { type: "posted"; id: string; callId: string }
  | { type: "stop"; by: Person }
  | { type: "clear"; by: Person }
  /** For people only. The model never sees it. */
  | { type: "notice"; text: string };

/** What the agent did. Appended by the thread's one driver. */
export type DriverEvent =
  /** `message` is the position of the message that asked for the run. */
  | { type: "run"; message: number; mode: Mode; owner: Person }
  /** `seen` is the last position in the prompt, and `instruction` what the strategy added after it. */
  | ({ type: "reply"; purpose: string; model: string; seen: number; instruction?: string } & ModelReply)
  | { type: "approval"; callId: string; request: ApprovalRequest }
  | { type: "started"; callId: string }
  | { type: "result"; callId: string; status: ResultStatus; text: string; display?: string }
  | { type: "answer"; text: string }
  /** `reason` tells people why a run ended other than with its answer. */
  | { type: "finished"; outcome: Outcome; reason?: string };

export type Event = InboundEvent | DriverEvent;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export interface Entry {
  /** The position in the thread's journal: 1, 2, 3, with no gaps. */
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  event: Event;
}

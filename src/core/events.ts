import type { Message, ModelReply, Usage } from "./model.ts";
import type { Person, Place } from "./place.ts";

export type Mode = "ask";

export type StepDisplay = "replies" | "card" | "off";

/** What a thread may set for itself. */
export interface ThreadConfig {
  model?: string;
  temperature?: number;
  /** Names of tools or groups. Absent means all. */
  tools?: string[];
  instructions?: string;
  steps?: StepDisplay;
}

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
  /** Replaces the thread's settings. */
  | { type: "configured"; config: ThreadConfig; by: Person }
  /** For people only. The model never sees it. */
  | { type: "notice"; text: string };

/** How a model call was made. */
interface Asked {
  purpose: string;
  model: string;
  /** The last position in the prompt. */
  seen: number;
  /** What the strategy added after that. */
  instruction?: string;
  /** Tokens: the request's size by our estimate, and the most that its history could take. */
  estimate: number;
  room: number;
}

/** What the agent did. Appended by the thread's one driver. */
export type DriverEvent =
  /** `message` is the position of the message that asked for the run. */
  | { type: "run"; message: number; mode: Mode; owner: Person }
  | ({ type: "reply" } & Asked & ModelReply)
  /** The turns up to the one at position `through` give way to the summary. `dropped` says why none was written. */
  | { type: "compaction"; seen: number; through: number; summary: string; usage?: Usage; dropped?: string }
  /** One message was too large by itself, and gives way to an excerpt. */
  | { type: "clipped"; seen: number; turn: number; role: Message["role"]; text: string }
  /** The provider found the prompt too long, so for the rest of the run the history gets this room. */
  | { type: "overflow"; room: number }
  | { type: "fallback"; model: string; reason: string }
  /** A group of tools is on offer from now on. */
  | { type: "offered"; group: string }
  | { type: "approval"; callId: string; request: ApprovalRequest }
  | { type: "started"; callId: string }
  | { type: "result"; callId: string; status: ResultStatus; text: string; display?: string }
  | { type: "answer"; text: string }
  /** `reason` tells people why a run ended other than with its answer. `seen` is that of a failed model call. */
  | { type: "finished"; outcome: Outcome; reason?: string; seen?: number };

export type Event = InboundEvent | DriverEvent;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export interface Entry {
  /** The position in the thread's journal: 1, 2, 3, with no gaps. */
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  event: Event;
}

import type { Traits } from "../ports/mode.ts";
import type { Call, Message } from "../ports/model.ts";
import type { ApprovalRequest, Budget, DriverEvent, EventOf, Focus, Outcome, ThreadConfig, Verdict } from "./events.ts";
import type { Gathered } from "./gathered.ts";
import type { Attachment, Person, Place, ThreadId } from "./place.ts";

/** A message of the prompt, with the position of the event that put it there. */
export interface Turn {
  seq: number;
  message: Message;
  /** The key of a picture that goes with it, for a model that can see. */
  image?: string;
  /** Of a person's message: the label that opens it, and the message without that. */
  byline?: { label: string; author: string; at: number; bare: Message };
}

/** A message that the model has not yet replied after. */
export interface Heard extends Turn {
  /** Set while it is a request to the bot. */
  request?: EventOf<"message">;
}

export interface OpenCall {
  call: Call;
  focus?: Focus;
  approval?: { seq: number; request: ApprovalRequest; postedAt?: number; verdict?: Verdict; by?: Person };
  started?: boolean;
}

/** The model is told of each repeated call. This many in a row is a loop. */
export const REPEATS_ALLOWED = 3;

export interface Run {
  /** The position of its `run` event. */
  id: number;
  /** The position of the message that asked for it. A scheduled run has none. */
  message?: number;
  mode: string;
  traits: Traits;
  owner: Person;
  task: string;
  /** The usable replies so far. */
  steps: number;
  /** The driver's events, without sources, unusable replies and the upkeep of the prompt. */
  log: DriverEvent[];
  /** The unusable replies since the last usable one. */
  badReplies: EventOf<"reply">[];
  /** Calls without a result, in order, and the calls made by code that wait behind them. */
  open: OpenCall[];
  queued: EventOf<"calls">[];
  /** Replies in a row that were unusable or whose calls were invalid. */
  misfires: number;
  /** The latest result of each distinct call, and how many results in a row were repeats. */
  results: Map<string, string>;
  repeats: number;
  /** The model that took over when the thread's own failed. */
  fallback?: string;
  /** Set from an overflow until the next reply. `room` stays. */
  overflow?: "reported" | "compacted";
  room?: number;
  /** `all`: ⏩ is in force. `doubt`: a call's outcome is unknown, so the next of its kind must be approved. */
  trust?: "all" | "doubt";
  /** When the run put a question to the team that it still waits on. */
  askedAt?: number;
  /** The requests that came during the run and have had no reply of their own. */
  interruptions: Heard[];
  /** What it was started with, and what it may spend now that it has been extended. */
  grant: Budget;
  budget: Budget;
  spent: Spent;
  /** Time spent running, up to the event at `clockedAt`. */
  elapsedMs: number;
  clockedAt: number;
  /** The length of `log` when it was last resumed. */
  resumedFrom: number;
  stoppedBy?: Person;
}

export interface Spent {
  modelCalls: number;
  toolCalls: number;
  input: number;
  output: number;
  /** In US dollars, of the calls that had a price. */
  cost: number;
  unpriced: number;
}

/** A mode adds its own part of a thread's state here, under its name, with `declare module`. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to
export interface ModeState {}

export interface ThreadState extends Gathered, ModeState {
  id: ThreadId;
  seq: number;
  place?: Place;
  /** The bot has read this thread, or was told to forget it. */
  joined: boolean;
  people: Set<string>;
  /** The settled part of the prompt. It only grows between resets. */
  transcript: Turn[];
  /** Follows the transcript in the prompt, so that a message never lands between a call and its result. */
  waiting: Heard[];
  /** Requests that each get a run of their own. The model sees one only then. */
  backlog: Heard[];
  unfetched: Attachment[];
  /** Of the turns that were compacted. Its turn opens the transcript. */
  summary?: { text: string; turn: Turn };
  /** The history's room at the last call, and how far the provider's count was above our estimate. */
  room: number;
  tokenScale: number;
  config: ThreadConfig;
  groups: string[];
  spent: Spent;
  callIds: Set<string>;
  run?: Run;
  /** The run that `resume` would carry on. */
  paused?: { run: Run; outcome: Outcome };
}

export type RunningState = ThreadState & { run: Run };

export function isRunning(state: ThreadState): state is RunningState {
  return state.run !== undefined;
}

/** There is a run, or a message that will start one. */
export function isBusy(state: ThreadState): boolean {
  return isRunning(state) || state.backlog.length > 0 || hasUnseenRequest(state);
}

export function hasUnseenRequest({ waiting }: ThreadState): boolean {
  return waiting.some(({ request }) => request);
}

export function openCall(state: ThreadState, callId: string): OpenCall | undefined {
  return state.run?.open.find(({ call }) => call.id === callId);
}

export function awaitsDecision(open: OpenCall | undefined): boolean {
  return open?.approval !== undefined && open.approval.verdict === undefined;
}

export function awaitsReply(state: ThreadState): boolean {
  return state.run?.askedAt !== undefined && state.run.open.length === 0;
}

export function nothingSpent(): Spent {
  return { modelCalls: 0, toolCalls: 0, input: 0, output: 0, cost: 0, unpriced: 0 };
}

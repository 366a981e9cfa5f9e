import type { DriverEvent, EventOf, Mode, ThreadConfig, Verdict } from "./events.ts";
import type { Call, Message } from "./model.ts";
import type { Person, Place, ThreadId } from "./place.ts";

/** A message of the prompt, with the position of the event that put it there. */
export interface Turn {
  seq: number;
  message: Message;
}

/** A person's message that the model has not yet replied after. */
export interface Heard extends Turn {
  event: EventOf<"message">;
  addressed: boolean;
}

export interface OpenCall {
  call: Call;
  approval?: { seq: number; postedAt?: number; verdict?: Verdict; by?: Person };
  started?: boolean;
}

export interface Run {
  /** The position of its `run` event. */
  id: number;
  /** The position of the message that asked for it. */
  message: number;
  mode: Mode;
  owner: Person;
  task: string;
  /** The usable replies so far. */
  steps: number;
  /** The driver's events, without unusable replies and the upkeep of the prompt. */
  log: DriverEvent[];
  /** The unusable replies since the last usable one. */
  badReplies: EventOf<"reply">[];
  /** Calls without a result, in order. */
  open: OpenCall[];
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
  spent: Spent;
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

export interface ThreadState {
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
}

export type RunningState = ThreadState & { run: Run };

export function isRunning(state: ThreadState): state is RunningState {
  return state.run !== undefined;
}

/** There is a run, or a message that will start one. */
export function isBusy(state: ThreadState): boolean {
  return isRunning(state) || state.waiting.some((heard) => heard.addressed);
}

export function openCall(state: ThreadState, callId: string): OpenCall | undefined {
  return state.run?.open.find(({ call }) => call.id === callId);
}

export function awaitsDecision(open: OpenCall | undefined): boolean {
  return open?.approval !== undefined && open.approval.verdict === undefined;
}

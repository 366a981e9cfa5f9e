import type { Call, Message } from "../messages.ts";
import type { ApprovalRequest, Budget, DriverEvent, EventOf, Focus, Outcome, ThreadConfig, Verdict } from "./events.ts";
import type { Gathered } from "./gathered.ts";
import type { Traits } from "./mode-fold.ts";
import type { Attachment, Person, Place, ThreadId } from "./place.ts";

/** A message of the prompt, with the position of the event that put it there. */
export interface Turn {
  seq: number;
  message: Message;
  /** The key of a picture that goes with it, for a model that can see. */
  image?: string;
  /** It is the message that the next one replies to. */
  isQuoted?: boolean;
  /** People wrote it to each other, and not to the bot. */
  isSideTalk?: boolean;
  /** For a person's message: the label that opens it, and the message without that label. */
  byline?: { label: string; author: string; at: number; bare: Message };
}

/** A message that has come in since the model's last reply. */
export interface PendingTurn extends Turn {
  /** This is set when the message asks the bot for something, until a stop withdraws the request. */
  request?: EventOf<"message">;
}

export interface OpenCall {
  call: Call;
  focus?: Focus;
  approval?: { seq: number; request: ApprovalRequest; postedAt?: number; verdict?: Verdict; by?: Person };
  started?: boolean;
  /** The parts that it has done, if it takes several steps. */
  parts?: EventOf<"progress">[];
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
  /** How many usable replies the model has given so far. */
  steps: number;
  /** The events that a mode decides from. Sources, unusable replies and changes to the prompt are left out. */
  log: DriverEvent[];
  /** The length of `log` when it was last resumed. */
  resumedFrom: number;
  /** The calls that have no result yet, in order. */
  open: OpenCall[];
  /** Calls that code has made, which wait until the open calls have their results. */
  queued: EventOf<"calls">[];
  /** The latest result of each distinct call, and how many results in a row were the same as before. */
  repeats: { results: Map<string, string>; inARow: number };
  recovery: Recovery;
  /**
   * With `all`, someone has approved the run's sandboxed commands in advance (⏩). With `doubt`, a call's outcome is
   * unknown, so the next call that is unsafe to repeat needs approval, whatever its tool.
   */
  trust?: "all" | "doubt";
  /** When the run put a question to the team that it still waits on. */
  askedAt?: number;
  /** The requests that came during the run and have had no reply of their own. */
  interruptions: PendingTurn[];
  /** The budget that the run was started with, and its present limits, which resuming may have raised. */
  budget: { granted: Budget; limits: Budget };
  /** `ms` is the time spent running, up to the moment `clockedAt`. */
  spent: Spent & { ms: number; clockedAt: number };
  stoppedBy?: Person;
}

/** What has gone wrong with a run's model calls, and what was done about it. A resumed run starts afresh. */
export interface Recovery {
  /** The unusable replies since the last usable one. */
  badReplies: EventOf<"reply">[];
  /** How many replies in a row were unusable or had invalid calls. */
  failures: number;
  /** The model that took over when the thread's own failed. */
  fallback?: string;
  /** This is set when the provider finds the prompt too long, and cleared by the next reply. */
  overflow?: "reported" | "compacted";
  /** The smaller limit that holds after an overflow. */
  historyLimit?: number;
}

export interface Spent {
  modelCalls: number;
  toolCalls: number;
  input: number;
  output: number;
  /** The cost in US dollars of the calls whose price is known. `unpriced` counts the others. */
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
  /** The bot has read this thread or was told to forget it, so its earlier messages are not to be fetched. */
  joined: boolean;
  people: Set<string>;
  /** The history that the model has already seen. It only grows, until it is compacted or cleared. */
  transcript: Turn[];
  /** Messages that follow the transcript in the prompt, kept apart so that none lands between a call and its result. */
  waiting: PendingTurn[];
  /** Requests that each get a run of their own. The model sees each one only when its run starts. */
  backlog: PendingTurn[];
  /** Attachments that are not yet in the workspace. */
  unfetched: Attachment[];
  /** A message was edited or deleted, and the journal has yet to be rewritten. */
  outdated?: boolean;
  /** The summary of the turns that were compacted. Its turn opens the transcript. */
  summary?: { text: string; turn: Turn; skipped?: string };
  /** The most tokens that the history could take at the last model call. */
  historyLimit: number;
  /** The provider's count of the last call's tokens, as a multiple of our estimate. */
  tokenScale: number;
  config: ThreadConfig;
  /** The groups of tools that a small model has been offered. */
  groups: string[];
  spent: Spent;
  callIds: Set<string>;
  /** The calls, by `callKey`, that may have taken effect before an interruption. Making one again needs approval. */
  mayHaveRun: Set<string>;
  run?: Run;
  /** The run that `resume` would carry on. */
  paused?: { run: Run; outcome: Outcome };
}

export type RunningState = ThreadState & { run: Run };

export function isRunning(state: ThreadState): state is RunningState {
  return state.run !== undefined;
}

/** Whether there is a run, or a message that will start one. */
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

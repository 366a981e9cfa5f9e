import type { Budget, Doubt, DriverEvent, Event, ExtractSentence, Payer, ThreadConfig } from "../thread/events.ts";
import type { FoldCache } from "../thread/fold-cache.ts";
import type { Attachment, Person, Place, ThreadId } from "../thread/place.ts";
import type { ThreadState } from "../thread/state.ts";
import type { Modes } from "./mode.ts";
import type { Model } from "./model.ts";
import type { ModelStep, Step, ToolsStep } from "./step.ts";
import type { Journal, Log, Records } from "./store.ts";
import type { Toolbox } from "./toolbox.ts";
import type { Workspace } from "./workspace.ts";

export interface Config extends ThreadConfig {
  model: string;
  steps: NonNullable<ThreadConfig["steps"]>;
  temperature?: number;
  /** The mode of a thread's first run, unless its request names one. */
  mode?: string;
  budget: Budget;
  /** A run may stop to have its plan looked over. A program that drives the agent expects no such question. */
  previews?: boolean;
}

/** What deciding a step depends on, beside the thread's state. */
export interface Rules {
  modes: Modes;
  tools: Toolbox;
  /** The operator's settings for a place. A thread's own settings override them. */
  defaults(place: Place | undefined): Config;
  /** The models that a thread may choose, beside its place's own. */
  allowedModels: string[];
  maxSteps: number;
  /** Whether a model, by its full name, is one that runs locally and so is taken to be small. */
  isSmall(model: string): boolean;
  approvalMs: number;
  questionMs: number;
  /** When this process started. A restart renews pending approvals, since nobody could answer them meanwhile. */
  startedAt: number;
}

/** What performing a step depends on. */
export interface Services extends Rules {
  journal: Journal;
  records: Records;
  threads: FoldCache<ThreadState>;
  workspace: Workspace;
  daily: DailyBudgets;
  /** Checks an answer's citations, claims and links. Gives it back marked, with its sources. */
  review(
    state: ThreadState,
    answer: string,
    rejected?: string[],
  ): Promise<{ text: string; problems: string[]; doubts: Doubt[] }>;
  /** The sentences of a text that bear on a question. */
  extract(text: string, question: string): Promise<ExtractSentence[]>;
  /** Brings an attachment into the workspace. Always gives an `attached` event, unless it is cancelled. */
  fetch(state: ThreadState, attachment: Attachment, signal: AbortSignal): Promise<DriverEvent[]>;
  /** Rewrites the journal, its records and its files without what has been edited away or deleted. Safe to repeat. */
  erase(thread: ThreadId): Promise<void>;
  /** Asked before a scheduled run starts. If it has lost its goal or its owner, this cancels the schedule and gives true. */
  cancelIfOrphaned?(state: ThreadState, owner: Person): Promise<boolean>;
  /** Hides the operator's secrets in JSON data. */
  redact<Data>(data: Data): Data;
  models(name: string): Model;
  fallbackModel?: string;
  compactionPrompt?: string;
  /** The debugger's hook. It is called before each model or tool step, and again after it with its events. */
  pause?(state: ThreadState, step: ModelStep | ToolsStep, events?: Event[]): Promise<void>;
  /** Called after each step is journalled. */
  onStep?(step: Step, events: Event[], ms: number): void;
  log: Log;
}

/** A thread's own choice of model or tools lasts only while the operator still allows it. */
export function configOf(rules: Rules, { place, config }: ThreadState): Config {
  const usual = rules.defaults(place);
  const model = config.model && rules.allowedModels.includes(config.model) ? config.model : usual.model;
  const allowed = config.tools && rules.tools.list(usual.tools);
  const chosen = allowed && rules.tools.list(config.tools).filter((tool) => allowed.includes(tool));
  return { ...usual, ...config, model, tools: chosen?.map(({ name }) => name) ?? usual.tools };
}

export function isOn(rules: Rules, state: ThreadState, tool: string): boolean {
  return rules.tools.list(configOf(rules, state).tools).some(({ name }) => name === tool);
}

export function isOnSmallModel(rules: Rules, state: ThreadState): boolean {
  return rules.isSmall(state.run?.recovery.fallback ?? configOf(rules, state).model);
}

/** What each person and each channel may spend in a UTC day. Zero means no limit. */
export type DailyBudgets = Record<keyof Payer, Pick<Budget, "dollars" | "tokens">>;

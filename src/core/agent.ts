import type { DriverEvent, Mode, ThreadConfig } from "./events.ts";
import type { Folds } from "./folds.ts";
import type { Model } from "./model.ts";
import type { Place } from "./place.ts";
import type { Journal, Log, Records } from "./ports.ts";
import type { ThreadState } from "./state.ts";
import type { ModelStep, Strategy, ToolsStep } from "./step.ts";
import type { Toolbox } from "./toolbox.ts";

export type Config = ThreadConfig & Required<Pick<ThreadConfig, "model" | "steps">>;

/** What deciding a step depends on, beside the thread's state. */
export interface Rules {
  strategies: Record<Mode, Strategy>;
  tools: Toolbox;
  /** The operator's settings for a place. A thread's own go on top. */
  defaults(place: Place | undefined): Config;
  approvalMs: number;
  /** When this process started. A restart renews pending approvals, since nobody could answer them meanwhile. */
  startedAt: number;
}

/** What performing a step depends on. */
export interface Agent extends Rules {
  journal: Journal;
  records: Records;
  threads: Folds<ThreadState>;
  models(name: string): Model;
  fallbackModel?: string;
  compactionPrompt?: string;
  /** The debugger's hook: called before a step, and with its events after it. */
  pause?(state: ThreadState, step: ModelStep | ToolsStep, events?: DriverEvent[]): Promise<void>;
  log: Log;
}

export function configOf({ defaults }: Pick<Rules, "defaults">, { place, config }: ThreadState): Config {
  return { ...defaults(place), ...config };
}

import type { Agent } from "../core/agent.ts";
import type { Folds } from "../core/folds.ts";
import type { Journal, Log, Records } from "../core/ports.ts";
import type { ThreadState } from "../core/state.ts";
import type { Access } from "./access.ts";
import type { Command } from "./command.ts";
import type { Platform } from "./platform.ts";

/** What messages, reactions and commands are handled with. */
export interface Desk {
  agent: Agent;
  /** What a thread may choose beside the default. */
  allowedModels: string[];
  journal: Journal;
  records: Records;
  threads: Folds<ThreadState>;
  access: Access;
  commands: Command[];
  platforms: Platform[];
  log: Log;
}

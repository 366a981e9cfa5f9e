import type { Agent } from "../../core/ports/services.ts";
import type { Journal, Log, Records } from "../../core/ports/store.ts";
import type { Folds } from "../../core/thread/fold-cache.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import type { Platform } from "../platform.ts";
import type { Access } from "./access.ts";
import type { Command } from "./command.ts";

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

import type { ApprovalRequest } from "./events.ts";
import type { ThreadId } from "./place.ts";

export interface CommandResult {
  /** Absent when the command was killed. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  /** In words, each limit that cut the command or its output short. */
  limits: string[];
}

/** Runs commands in a thread's lasting workspace. It holds none of the bot's secrets. */
export interface Sandbox {
  /** False when commands run straight on the bot's machine. */
  readonly isolated: boolean;
  /** The network that a command gets, given whether it asked for one. */
  network(wanted: boolean): ApprovalRequest["network"];
  run(thread: ThreadId, command: string, options: { network: boolean; signal: AbortSignal }): Promise<CommandResult>;
}

import type { ApprovalRequest } from "../thread/events.ts";
import type { ThreadId } from "../thread/place.ts";

export interface CommandResult {
  /** Absent when the command was killed. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  /** In words, each limit that cut the command or its output short. */
  limits: string[];
}

export interface CommandOptions {
  network: boolean;
  signal: AbortSignal;
  /** In place of the usual time limit. */
  seconds?: number;
  /**
   * Runs first, with the network, in an empty folder. If it succeeds, the command finds that folder at $DOWNLOADS.
   * Where the network is guarded, this step cannot see the workspace, and may also reach the package index.
   */
  download?: string;
}

/** Runs commands in a thread's lasting workspace. It holds none of the bot's secrets. */
export interface Sandbox {
  /** False when commands run straight on the bot's machine. */
  readonly isolated: boolean;
  /** The network that a command gets, given whether it asked for one. */
  network(wanted: boolean): ApprovalRequest["network"];
  run(thread: ThreadId, command: string, options: CommandOptions): Promise<CommandResult>;
}

/** Any text as one word of a bash command. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

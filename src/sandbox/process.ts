import { spawn } from "node:child_process";
import { once } from "node:events";
import type { CommandResult } from "../core/ports/sandbox.ts";
import { type Limits, supervise } from "./supervise.ts";

interface ProcessOptions extends Limits {
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
}

/**
 * Runs a program in a process group of its own, which is killed when the program ends, passes a limit or is aborted.
 * Its stdin is a pipe that closes only if the bot dies.
 */
export function runProcess(program: string, args: string[], options: ProcessOptions): Promise<CommandResult> {
  return supervise(options, async ({ print, halt }) => {
    const child = spawn(program, args, { cwd: options.cwd, env: options.env, detached: true });

    function killGroup(): void {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The group has already ended.
      }
    }

    for (const stream of ["stdout", "stderr"] as const) child[stream].on("data", (chunk) => print(stream, chunk));
    halt.addEventListener("abort", killGroup);
    child.on("exit", () => {
      halt.removeEventListener("abort", killGroup);
      killGroup();
      // A daemon that left the group could hold the pipes open for ever.
      setTimeout(() => {
        for (const stream of child.stdio) stream?.destroy();
      }, 1000).unref();
    });
    await once(child, "close");
    return child.exitCode ?? undefined;
  });
}

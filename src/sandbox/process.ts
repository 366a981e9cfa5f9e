import { spawn } from "node:child_process";
import { once } from "node:events";
import type { CommandResult } from "../core/sandbox.ts";

const KEPT_BYTES = 8000;
const MAX_OUTPUT_MB = 10;

interface ProcessOptions {
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  seconds: number;
  signal: AbortSignal;
}

/**
 * Runs a program in a process group of its own, which is killed when the program ends, passes a limit or is aborted.
 * Its stdin is a pipe that closes only if the bot dies.
 */
export async function runProcess(program: string, args: string[], options: ProcessOptions): Promise<CommandResult> {
  const { cwd, env, seconds, signal } = options;
  signal.throwIfAborted();
  const child = spawn(program, args, { cwd, env, detached: true });
  const limits = new Set<string>();

  function killGroup(): void {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group has already ended.
    }
  }

  function stopAt(limit: string): void {
    limits.add(`Stopped at the limit of ${limit}.`);
    killGroup();
  }

  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let bytes = 0;
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MAX_OUTPUT_MB * 2 ** 20) stopAt(`${MAX_OUTPUT_MB} MB of output`);
      else output[stream].push(chunk);
    });
  }

  function textOf(stream: "stdout" | "stderr"): string {
    const whole = Buffer.concat(output[stream]);
    if (whole.length <= KEPT_BYTES) return whole.toString();
    limits.add(`${whole.length - KEPT_BYTES} bytes were cut from the middle of ${stream}.`);
    return `${whole.subarray(0, KEPT_BYTES / 2)}\n[…]\n${whole.subarray(-KEPT_BYTES / 2)}`;
  }

  let timer = setTimeout(stopAt, seconds * 1000, `${seconds} s`);
  signal.addEventListener("abort", killGroup);
  child.on("exit", () => {
    killGroup();
    clearTimeout(timer);
    // A daemon that left the group could hold the pipes open for ever.
    timer = setTimeout(() => {
      for (const stream of child.stdio) stream?.destroy();
    }, 1000);
  });
  try {
    await once(child, "close");
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", killGroup);
  }
  signal.throwIfAborted();
  const [stdout, stderr] = [textOf("stdout"), textOf("stderr")];
  return { exitCode: child.exitCode ?? undefined, stdout, stderr, limits: [...limits] };
}

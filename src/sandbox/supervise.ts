// The limits that every kind of sandbox keeps: time, output and the workspace's size.
import { setTimeout as sleep } from "node:timers/promises";
import type { CommandResult } from "../core/ports/sandbox.ts";

export const MB = 2 ** 20;
const KEPT_BYTES = 200_000;
const MAX_OUTPUT_MB = 10;

type Stream = "stdout" | "stderr";

export interface Limits {
  seconds: number;
  signal: AbortSignal;
  quota?: { megabytes: number; measure(): Promise<number>; everyMs?: number };
}

export interface Supervisor {
  print(stream: Stream, chunk: Buffer): void;
  /** Fires when the command must be killed. */
  halt: AbortSignal;
}

/** `execute` runs the command, and gives its exit code unless it was killed. */
export async function supervise(
  { seconds, signal, quota }: Limits,
  execute: (supervisor: Supervisor) => Promise<number | undefined>,
): Promise<CommandResult> {
  // A workspace that is already too large may stay so, or no command could ever free space.
  const before = (await quota?.measure()) ?? 0;
  const ceiling = Math.max((quota?.megabytes ?? 0) * MB, Number.isFinite(before) ? before : 0);
  signal.throwIfAborted();
  const halt = new AbortController();
  const limits = new Set<string>();
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let printed = 0;
  let overfull = false;

  const stop = (): void => halt.abort();
  function stopAt(limit: string): void {
    limits.add(`Stopped at the limit of ${limit}.`);
    stop();
  }

  function print(stream: Stream, chunk: Buffer): void {
    printed += chunk.length;
    if (printed > MAX_OUTPUT_MB * MB) stopAt(`${MAX_OUTPUT_MB} MB of output`);
    else output[stream].push(chunk);
  }

  async function checkQuota(): Promise<void> {
    if (!quota || (await quota.measure()) <= ceiling) return;
    overfull = true;
    stopAt(`${quota.megabytes} MB for the workspace. Delete files, and keep folders readable`);
  }

  async function watchQuota(): Promise<void> {
    const everyMs = quota?.everyMs ?? 250;
    while (await sleep(everyMs, true, { signal: halt.signal }).catch(() => false)) await checkQuota();
  }

  function textOf(stream: Stream): string {
    const whole = Buffer.concat(output[stream]);
    if (whole.length <= KEPT_BYTES) return whole.toString();
    limits.add(`${whole.length - KEPT_BYTES} bytes were cut from the middle of ${stream}.`);
    return `${whole.subarray(0, KEPT_BYTES / 2)}\n[…]\n${whole.subarray(-KEPT_BYTES / 2)}`;
  }

  const timer = setTimeout(stopAt, seconds * 1000, `${seconds} s`);
  signal.addEventListener("abort", stop);
  const running = execute({ print, halt: halt.signal }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    stop();
  });
  const [exitCode] = await Promise.all([running, watchQuota()]);
  signal.throwIfAborted();
  await checkQuota();
  const [stdout, stderr] = [textOf("stdout"), textOf("stderr")];
  return { exitCode: overfull ? undefined : exitCode, stdout, stderr, limits: [...limits] };
}

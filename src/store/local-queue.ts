import { setTimeout as sleep } from "node:timers/promises";
import type { Log, Queue } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Job } from "./store.ts";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;
const LASTING_AFTER_FAILURES = 4;

/** Gives the error's own `retryAfterMs`, or else a pause that doubles with each earlier failure. */
export function pauseAfter(error: unknown, failures: number): number {
  return (
    (error as { retryAfterMs?: number }).retryAfterMs ?? Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS)
  );
}

/** A failure that keeps coming back needs the operator, so it is logged as an error, which the terminal shows too. */
export function reportFailure(
  log: Log | undefined,
  thread: ThreadId | undefined,
  err: unknown,
  failures: number,
): void {
  const level = failures < LASTING_AFTER_FAILURES ? "warn" : "error";
  log?.[level]({ thread, err, failures }, "a thread's job failed and will be tried again");
}

/** A job that throws is run again after a pause. Other threads go on. */
export function localQueue(job: Job, log?: Log): Queue {
  const running = new Map<ThreadId, Promise<void>>();
  const woken = new Set<ThreadId>();
  const closing = new AbortController();

  async function work(thread: ThreadId): Promise<void> {
    let failures = 0;
    while (woken.delete(thread)) {
      try {
        await job(thread);
        failures = 0;
      } catch (error) {
        const pauseMs = pauseAfter(error, failures++);
        reportFailure(log, thread, error, failures);
        await sleep(pauseMs, undefined, { signal: closing.signal }).then(
          () => woken.add(thread),
          () => woken.delete(thread),
        );
      }
    }
    running.delete(thread);
  }

  return {
    wake(thread) {
      if (closing.signal.aborted) return;
      woken.add(thread);
      if (!running.has(thread)) running.set(thread, work(thread));
    },
    async close() {
      closing.abort();
      await Promise.all(running.values());
    },
  };
}

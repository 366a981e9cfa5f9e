import { setTimeout as sleep } from "node:timers/promises";
import type { Log, Queue } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Job } from "./store.ts";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/** The error's own `retryAfterMs`, or a pause that grows with the failures before it. */
export function pauseAfter(error: unknown, failures: number): number {
  return (
    (error as { retryAfterMs?: number }).retryAfterMs ?? Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS)
  );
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
        log?.warn({ thread, err: error, pauseMs }, "a thread's job failed and will be tried again");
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

import { setTimeout as sleep } from "node:timers/promises";
import type { ThreadId } from "../core/place.ts";
import type { Log, Queue } from "../core/ports.ts";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/** A job that throws is run again, after the error's `retryAfterMs` or a growing pause. Other threads go on. */
export function localQueue(job: (thread: ThreadId) => Promise<void>, log: Log): Queue {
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
        const backOff = Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS);
        const pauseMs = (error as { retryAfterMs?: number }).retryAfterMs ?? backOff;
        log.warn({ thread, err: error, pauseMs }, "a thread's job failed and will be tried again");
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

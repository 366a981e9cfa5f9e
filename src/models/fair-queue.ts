import type { Slots } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";

export type FairQueue = <Result>(thread: ThreadId, signal: AbortSignal, job: () => Promise<Result>) => Promise<Result>;

/**
 * Runs `limit` jobs at a time. Waiting threads take turns, however many jobs each has queued.
 * With `shared`, a job whose turn has come also needs one of those slots.
 */
export function createFairQueue(limit: number, shared?: Slots): FairQueue {
  // A Map keeps its insertion order, so it is also the line.
  const waiting = new Map<ThreadId, Set<() => void>>();
  let running = 0;

  function wait(thread: ThreadId, signal: AbortSignal): Promise<void> {
    const jobs = waiting.get(thread) ?? new Set();
    waiting.set(thread, jobs);
    return new Promise((resolve, reject) => {
      function start(): void {
        signal.removeEventListener("abort", cancel);
        resolve();
      }
      function cancel(): void {
        jobs.delete(start);
        if (jobs.size === 0) waiting.delete(thread);
        reject(signal.reason);
      }
      jobs.add(start);
      signal.addEventListener("abort", cancel, { once: true });
    });
  }

  function sendToBack(thread: ThreadId): void {
    const jobs = waiting.get(thread);
    waiting.delete(thread);
    if (jobs?.size) waiting.set(thread, jobs);
  }

  function handOver(finished: ThreadId): void {
    sendToBack(finished);
    for (const [thread, jobs] of waiting) {
      for (const start of jobs) {
        jobs.delete(start);
        sendToBack(thread);
        start();
        return;
      }
    }
    running--;
  }

  return async (thread, signal, job) => {
    signal.throwIfAborted();
    if (running < limit) running++;
    else await wait(thread, signal);
    try {
      return await (shared ? shared(signal, job) : job());
    } finally {
      handOver(thread);
    }
  };
}

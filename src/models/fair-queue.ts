import PQueue from "p-queue";
import type { Slots } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";

export type FairQueue = <Result>(thread: ThreadId, signal: AbortSignal, job: () => Promise<Result>) => Promise<Result>;

/**
 * Runs `limit` jobs at a time. Waiting threads take turns, however many jobs each has queued.
 * With `shared`, a job whose turn has come also needs one of those slots.
 */
export function createFairQueue(limit: number, shared?: Slots): FairQueue {
  const everyone = new PQueue({ concurrency: limit });
  // A thread's further jobs wait in a queue of its own, so that they join the common one behind other threads' jobs.
  const byThread = new Map<ThreadId, PQueue>();

  return (thread, signal, job) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      // Given the signal, p-queue would report a cancelled job only when its turn came.
      const cancel = (): void => reject(signal.reason);
      signal.addEventListener("abort", cancel);
      async function run(): Promise<void> {
        signal.removeEventListener("abort", cancel);
        if (!signal.aborted) resolve(await (shared ? shared(signal, job) : job()));
      }
      const own = byThread.get(thread) ?? new PQueue({ concurrency: limit }).on("idle", () => byThread.delete(thread));
      byThread.set(thread, own);
      own.add(() => everyone.add(run)).catch(reject);
    });
}

import { createPostgresBackend, Queue as JobQueue, type PostgresPoolConfig, Worker } from "bullmq";
import type { Log } from "../../core/ports/store.ts";
import { pauseAfter, reportFailure } from "../local-queue.ts";
import type { Job, StoreQueue } from "../store.ts";

const FOREVER = 1_000_000_000;
/** Many can run at once, because a job spends most of its time waiting for a model or a tool. */
const MOST_JOBS = 200;
const WORKER = {
  // A dead or frozen worker's threads move on after about this long. The journal refuses its late writes.
  lockDuration: 10_000,
  stalledInterval: 5000,
  maxStalledCount: FOREVER,
  runRetryDelay: 1000,
  settings: { backoffStrategy: (tries: number, _type: unknown, error: unknown) => pauseAfter(error, tries - 1) },
};
const JOB = { attempts: FOREVER, backoff: { type: "custom" }, removeOnComplete: true, removeOnFail: true };

export function postgresQueue(
  config: PostgresPoolConfig,
  name: string,
  job: Job | undefined,
  log?: Log,
  most = MOST_JOBS,
): StoreQueue {
  const concurrency = Math.min(most, MOST_JOBS);
  const connection = { ...config, max: 4, migrate: true };
  const warn = (err: unknown): void => log?.warn({ err }, `the ${name} queue cannot reach PostgreSQL`);
  const queue = new JobQueue(name, { connection }, createPostgresBackend).on("error", warn);
  const worker =
    job &&
    new Worker(name, ({ name: thread }) => job(thread), { ...WORKER, connection, concurrency }, createPostgresBackend)
      .on("error", warn)
      .on("failed", (failed, err) => reportFailure(log, failed?.name, err, failed?.attemptsMade ?? 1));
  const adding = new Map<string, Promise<unknown>>();
  let closing: Promise<void> | undefined;

  return {
    ready: () => Promise.all([queue.waitUntilReady(), worker?.waitUntilReady()]),
    wake(thread) {
      // A lost wake does no harm, because the thread stays due. Adding one job per thread at a time bounds what waits here.
      if (closing || adding.has(thread)) return;
      const added = queue
        .add(thread, {}, { ...JOB, deduplication: { id: thread, keepLastIfActive: true } })
        .catch(warn)
        .finally(() => adding.delete(thread));
      adding.set(thread, added);
    },
    close: () => (closing ??= Promise.all([worker?.close(), ...adding.values()]).then(() => queue.close())),
  };
}

import { EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery } from "../chat/delivery/delivery.ts";
import { Driver } from "../core/loop/driver.ts";
import type { Services } from "../core/ports/services.ts";
import type { Queue } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { localQueue } from "../store/local-queue.ts";
import { withCrashLoopGuard } from "./crash-loop.ts";

/** How often the journal is asked what is due. That is how timers fire, and lost wakes are made up for. */
const POLL_MS = 1000;
/** A busy thread stays due and is woken by hints anyway, so only every fourth poll wakes it again. */
const POLLS_PER_WAKE = 4;
/** This pause between deliveries to one thread lets several events be shown together, with fewer edits and writes. */
const BETWEEN_PASSES_MS = 100;

/** A gateway holds the platforms' connections and delivers. A worker drives threads. */
export type Role = "all" | "gateway" | "worker";

interface SchedulerOptions {
  services: Services;
  delivery: Delivery;
  role: Role;
  /** The queue through which threads reach whichever process has the job. */
  workQueue(job: ((thread: ThreadId) => Promise<void>) | undefined): Queue;
  serves(thread: ThreadId): boolean;
}

export interface Scheduler {
  /** Resolves once everything journalled so far has been shown. */
  delivered(thread: ThreadId): Promise<void>;
  /** Lets running tools finish, and their results be shown. */
  close(): Promise<void>;
}

/** Wakes the driver and delivery for each thread that has something new, or is due. */
export async function startScheduler({
  services,
  delivery,
  role,
  serves,
  workQueue,
}: SchedulerOptions): Promise<Scheduler> {
  const { journal, threads, log } = services;
  const driver = new Driver(services);
  const passes = new EventEmitter().setMaxListeners(0);
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const queues = {
    work: workQueue(
      role === "gateway"
        ? undefined
        : withCrashLoopGuard(services, (thread) => driver.drive(thread), role === "worker" ? "inCluster" : "alone"),
    ),
    // Delivery stays in this process, beside the platforms' rate limits.
    delivery: localQueue(deliver, log),
  };

  async function deliver(thread: ThreadId): Promise<void> {
    passes.emit(thread, await delivery.deliver(thread));
    await sleep(BETWEEN_PASSES_MS, undefined, { signal: closing.signal }).catch(() => {});
  }

  function wake(consumer: keyof typeof queues, thread: ThreadId): void {
    if (!serves(thread)) return;
    if (consumer === "work")
      driver.check(thread).catch((err: unknown) => log.error({ thread, err }, "cannot read the journal"));
    if (role !== "worker") queues[consumer].wake(thread);
  }

  /** Counts, for each thread that is due, the earlier polls in a row that also found it due. */
  const polls = { work: new Map<ThreadId, number>(), delivery: new Map<ThreadId, number>() };

  async function poll(): Promise<void> {
    try {
      for (const consumer of ["work", "delivery"] as const) {
        const due = await journal.due(consumer, Date.now());
        const before = polls[consumer];
        polls[consumer] = new Map(due.map((thread) => [thread, (before.get(thread) ?? -1) + 1]));
        for (const [thread, count] of polls[consumer]) if (count % POLLS_PER_WAKE === 0) wake(consumer, thread);
      }
    } catch (err) {
      log.error({ err }, "cannot read the journal");
    }
  }

  const unsubscribe = journal.subscribe((hint) => {
    if (hint.type === "draft" && role !== "worker") delivery.draft(hint);
    if (hint.type === "appended" && hint.inbound) wake("work", hint.thread);
    wake("delivery", hint.thread);
  });
  const timer = setInterval(poll, POLL_MS);
  await poll();

  return {
    async delivered(thread) {
      const { seq } = await threads.current(thread);
      for (let shown = -1; shown < seq; ) {
        const pass = once(passes, thread);
        wake("delivery", thread);
        [shown] = await pass;
      }
    },
    async close() {
      clearInterval(timer);
      driver.close();
      await queues.work.close();
      unsubscribe();
      closing.abort();
      await queues.delivery.close();
    },
  };
}

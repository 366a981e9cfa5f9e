import PQueue from "p-queue";
import type { Services } from "../core/ports/services.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { interrupted } from "../core/thread/results.ts";

/** A run is paused after this many crashes at one step. A cluster allows more, since its workers also die of other causes. */
const GIVE_UP_AFTER = { alone: 3, inCluster: 8 };
const REASON =
  "I crashed several times at this step, so I have set this run aside to keep the other threads going. “resume” tries it again, and “clear” starts afresh.";

type Drive = (thread: ThreadId) => Promise<void>;

/**
 * Notes each run that is picked up midway, and removes the note when its driver returns. A note that is still there
 * means that the process died. Such threads take their next step one at a time, so that only the one that causes the crash is paused.
 */
export function withCrashLoopGuard(
  { journal, records, threads, log }: Services,
  drive: Drive,
  where: keyof typeof GIVE_UP_AFTER,
): Drive {
  const suspects = new PQueue({ concurrency: 1 });

  async function noted(thread: ThreadId, step: string, crashes: number): Promise<void> {
    await records.set(`${thread}:crashes`, { step, crashes });
    try {
      await drive(thread);
    } finally {
      await records.delete(`${thread}:crashes`);
    }
  }

  return async (thread) => {
    const { run, seq } = await threads.current(thread);
    if (!run) return drive(thread);
    const step = `${run.id}:${run.log.length}`;
    const note = await records.get<{ step: string; crashes: number }>(`${thread}:crashes`);
    const crashes = note?.step === step ? note.crashes + 1 : 0;
    if (crashes === 0) return noted(thread, step, crashes);
    if (crashes >= GIVE_UP_AFTER[where]) {
      log.error({ thread, run: run.id }, "paused a run that keeps crashing the process");
      await journal.commit(
        thread,
        [...run.open.map(interrupted), { type: "finished", outcome: "failed", reason: REASON }],
        seq,
      );
      return noted(thread, "", 0);
    }

    let driving: Promise<void> = Promise.resolve();
    await suspects.add(async () => {
      let unsubscribe = (): void => {};
      const stepped = new Promise<void>((resolve) => {
        unsubscribe = journal.subscribe(
          (hint) => hint.type === "appended" && !hint.inbound && hint.thread === thread && resolve(),
        );
      });
      driving = noted(thread, step, crashes);
      await Promise.race([stepped, driving]).finally(unsubscribe);
    });
    return driving;
  };
}

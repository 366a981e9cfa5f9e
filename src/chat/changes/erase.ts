import type { Services } from "../../core/ports/services.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { planErasure } from "./plan.ts";
import { scrubbedText } from "./scrub.ts";

/** The journal is rewritten last, so that an erasure which is cut short is planned the same way again. */
export async function erase({ journal, records, workspace, log }: Services, thread: ThreadId): Promise<void> {
  const plan = await planErasure(thread, await journal.read(thread), (key) => records.get<string>(key));
  for (const key of plan.copies) {
    const text = await records.get<string>(key);
    if (text) await records.set(key, scrubbedText(text, plan.traces, true));
  }
  await Promise.all(plan.records.map((key) => records.delete(key)));
  for (const path of plan.files) {
    // A command may have put something else in the file's place, which must not hold the thread up for good.
    await workspace.removeFile(thread, path).catch((err: unknown) => log.warn({ thread, err }, "cannot delete a file"));
  }
  await journal.rewrite(thread, plan.entries);
}

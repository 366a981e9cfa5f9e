import { PART_CHARS, partsOf } from "../../core/parts.ts";
import type { Services } from "../../core/ports/services.ts";
import { dropText, putText, startOfText } from "../../core/ports/texts.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { planErasure } from "./plan.ts";
import { scrubbedText, tracesIn } from "./scrub.ts";

/** The journal is rewritten last, so that an erasure which is cut short is planned the same way again. */
export async function erase({ journal, records, workspace, log }: Services, thread: ThreadId): Promise<void> {
  const plan = await planErasure(thread, await journal.read(thread), (key, length) =>
    startOfText(records, key, length),
  );
  const copies = new Map<string, string>();
  for (const key of plan.copies) {
    const text = await startOfText(records, key, PART_CHARS + 1);
    // A longer result is not worth searching, since its call can be made again.
    const clean = text && text.length <= PART_CHARS ? scrubbedText(text, await tracesIn(text, plan.traces), true) : "";
    if (clean !== text) copies.set(key, clean);
  }
  for (const key of [...plan.records, ...copies.keys()]) await dropText(records, key, plan.kept);
  for (const [key, clean] of copies) if (clean) await putText(records, key, partsOf(clean));
  for (const path of plan.files) {
    // A command may have put something else in the file's place, which must not hold the thread up for good.
    await workspace.removeFile(thread, path).catch((err: unknown) => log.warn({ thread, err }, "cannot delete a file"));
  }
  await journal.rewrite(thread, plan.entries);
}

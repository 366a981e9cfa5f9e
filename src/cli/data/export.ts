import { exportThread } from "../../chat/delivery/export.ts";
import { localPlace } from "../../chat/terminal/conversation.ts";
import { UserError } from "../../core/errors.ts";
import { threadIdOf } from "../../core/thread/place.ts";
import type { Settings } from "../../settings/index.ts";
import { withStored } from "../../store/index.ts";

const LISTED_DAYS = 30;

export function printThread(settings: Settings, thread: string | undefined, jsonl = false): Promise<void> {
  return withStored(settings, async ({ journal }) => {
    if (thread === undefined) {
      const ids = await journal.activeThreads(Date.now() - LISTED_DAYS * 86_400_000);
      process.stdout.write(`${ids.join("\n") || `No thread was active in the last ${LISTED_DAYS} days.`}\n`);
      return;
    }
    const byId = await journal.read(thread);
    const entries = byId.length > 0 ? byId : await journal.read(threadIdOf(localPlace(thread)));
    if (entries.length === 0)
      throw new UserError(`There is no thread ${thread}. \`threadwright export\` lists the latest ones.`);
    process.stdout.write(exportThread(entries, jsonl ? "jsonl" : "md"));
  });
}

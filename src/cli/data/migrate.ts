import { UserError } from "../../core/errors.ts";
import type { Settings } from "../../settings/index.ts";
import { copyStore } from "../../store/copy.ts";
import { withStored } from "../../store/index.ts";

/** Copies the SQLite data in DATA_DIR into the empty PostgreSQL at DATABASE_URL, and leaves it as it was. */
export async function migrate(settings: Settings): Promise<void> {
  if (!settings.DATABASE_URL) throw new UserError("Set DATABASE_URL to the empty PostgreSQL database to copy into.");
  // This takes the bot's lock, because what a running bot stored after the copy would be left behind.
  await withStored(
    { ...settings, DATABASE_URL: undefined },
    (from) =>
      withStored(settings, async (to) => {
        const { threads, journal, keyv, notes, passages } = await copyStore(from, to);
        const copied = Object.entries({ thread: threads, event: journal, record: keyv, note: notes, passage: passages })
          .map(([noun, count]) => `${count} ${noun}${count === 1 ? "" : "s"}`)
          .join(", ");
        process.stdout.write(`Copied ${copied}. The workspaces stay in ${settings.DATA_DIR}.\n`);
      }),
    "bot",
  );
}

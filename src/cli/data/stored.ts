import { existsSync } from "node:fs";
import type { Settings } from "../../settings/index.ts";
import { UserError } from "../../core/errors.ts";
import { openStore } from "../../store/index.ts";
import { databaseIn } from "../../store/sqlite/file.ts";
import type { Store } from "../../store/store.ts";

/** Opens the data for a maintenance command. A mistyped DATA_DIR must not pass for an empty installation. */
export async function withStored(
  settings: Settings,
  use: (store: Store) => Promise<void>,
  lock?: string,
): Promise<void> {
  const file = databaseIn(settings.DATA_DIR);
  if (!settings.DATABASE_URL && !existsSync(file))
    throw new UserError(`There is no data at ${file}. Run this in the bot's folder, or set DATA_DIR.`);
  const store = await openStore(settings, { lock });
  await use(store).finally(store.close);
}

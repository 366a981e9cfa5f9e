import { existsSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { databaseIn } from "./sqlite/file.ts";
import type { Store, StoreOptions } from "./store.ts";

const THREADS = { least: 24, aSlot: 3 };

export async function openStore(settings: Settings, options: StoreOptions = {}): Promise<Store> {
  // A worker with a model of its own leaves a backlog in the queue, where whichever worker is free first takes it.
  const slots = settings.MODEL_CONCURRENCY_SCOPE === "worker" ? settings.MODEL_CONCURRENCY : undefined;
  const mostThreads = slots && Math.max(THREADS.least, THREADS.aSlot * slots);
  return settings.DATABASE_URL
    ? (await import("./postgres/index.ts")).openPostgres(settings.DATABASE_URL, options, mostThreads)
    : (await import("./sqlite/index.ts")).openSqlite(settings.DATA_DIR, options);
}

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

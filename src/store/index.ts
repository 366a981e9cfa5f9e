import type { Settings } from "../config.ts";
import type { Store, StoreOptions } from "./store.ts";

export async function openStore(settings: Settings, options: StoreOptions = {}): Promise<Store> {
  return settings.DATABASE_URL
    ? (await import("./postgres.ts")).openPostgres(settings.DATABASE_URL, options)
    : (await import("./sqlite.ts")).openSqlite(settings.DATA_DIR, options);
}

import type { Settings } from "../settings/index.ts";
import type { Store, StoreOptions } from "./store.ts";

export async function openStore(settings: Settings, options: StoreOptions = {}): Promise<Store> {
  return settings.DATABASE_URL
    ? (await import("./postgres/index.ts")).openPostgres(settings.DATABASE_URL, options)
    : (await import("./sqlite/index.ts")).openSqlite(settings.DATA_DIR, options);
}

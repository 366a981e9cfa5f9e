import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import KeyvSqlite from "@keyv/sqlite";
import { Keyv } from "keyv";
import { messageOf, UserError } from "../core/errors.ts";
import type { Journal, Records } from "../core/ports.ts";
import { migrate } from "./migrations.ts";
import { SqliteJournal } from "./sqlite-journal.ts";

export type Sql = <Row>(statement: string, ...values: unknown[]) => Promise<Row[]>;

export interface Store {
  journal: Journal;
  records: Records;
  close(): Promise<void>;
}

/** The journal shares Keyv's connection, so that one file holds everything. */
export async function openSqlite(dataDir: string): Promise<Store> {
  const file = join(dataDir, "threadwright.sqlite");
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    const adapter = new KeyvSqlite({ uri: `sqlite://${file}`, busyTimeout: 5000 });
    const sql = adapter.query as Sql;
    await migrate(sql);
    // Without throwOnErrors, Keyv makes a storage failure look like a missing record.
    const records = new Keyv({ store: adapter, throwOnErrors: true, useKeyPrefix: false });
    return { journal: new SqliteJournal(sql), records, close: () => records.disconnect() };
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `Cannot open ${file}: ${messageOf(error)}\nCheck that DATA_DIR is a folder that I may write to.`,
    );
  }
}

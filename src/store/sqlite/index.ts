import { mkdir } from "node:fs/promises";
import { Keyv } from "keyv";
import { UserError } from "../../core/errors.ts";
import { SqlJournal } from "../journal.ts";
import { sqlShelves } from "../library.ts";
import { localQueue } from "../local-queue.ts";
import { migrateSqlite } from "../migrations.ts";
import { sqlNotes } from "../notes.ts";
import type { Matches } from "../search.ts";
import type { Store, StoreOptions } from "../store.ts";
import { inTransaction, type Sql } from "../store.ts";
import { type Connection, connect } from "./connection.ts";
import { BUSY_MS, databaseIn, explained, inspect, takeLock } from "./file.ts";

const KEYV_TABLE = "CREATE TABLE IF NOT EXISTS keyv(key VARCHAR(255) PRIMARY KEY, value TEXT )";
const NOTHING_AFTER = "NOT EXISTS (SELECT 1 FROM journal WHERE thread = ?1 AND seq > ?2)";

/** The value holds only letters, digits and spaces, in lower case, so FTS5 finds no operator in it. */
const matches: Matches = (table, value, filter, limit) => `
  SELECT id, -bm25(${table}_index) AS score
  FROM ${table}_index CROSS JOIN ${table} INDEXED BY ${table}_scope ON id = ${table}_index.rowid
  WHERE ${table}_index MATCH ${value} AND ${filter} ORDER BY ${table}_index.rowid DESC LIMIT ${limit}`;

/** The journal, the notes, the library and Keyv share a connection, so that one file holds everything. */
export async function openSqlite(dataDir: string, { lock, redact, log }: StoreOptions = {}): Promise<Store> {
  const file = databaseIn(dataDir);
  let release: (() => Promise<void>) | undefined;
  let connection: Connection | undefined;
  const close = async (): Promise<void> => Promise.resolve(connection?.close()).finally(release);

  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await inspect(file);
    if (lock) release = await takeLock(dataDir, lock);
    connection = await connect(file, BUSY_MS);
    const { sql: query } = connection;
    const sql: Sql = <Row>(statement: string, ...values: unknown[]) =>
      query<Row>(statement, ...values).catch((error) => Promise.reject(explained(error, file)));
    await sql("PRAGMA secure_delete = ON");
    await sql(KEYV_TABLE);
    await migrateSqlite(sql);
    return {
      journal: new SqlJournal({ sql, redact, nothingAfter: NOTHING_AFTER }),
      records: await recordsOn(sql),
      notes: sqlNotes(sql, matches),
      shelves: sqlShelves(sql, matches),
      queue: (_name, job) => (job ? localQueue(job, log) : { wake() {}, async close() {} }),
      dropTraces: async () => void (await sql("PRAGMA wal_checkpoint(TRUNCATE)").catch(() => {})),
      close,
      sql,
      transaction: (work) => inTransaction(sql, "BEGIN IMMEDIATE", work),
      vacuum: () => vacuum(sql),
    };
  } catch (error) {
    await close().catch(() => {});
    throw explained(error, file, "Check that DATA_DIR is a folder that I may write to.");
  }
}

/** The adapter cannot be handed a connection, so it opens one to memory, which ours then replaces. */
async function recordsOn(sql: Sql): Promise<Keyv> {
  const { KeyvSqlite } = await import("@keyv/sqlite");
  const adapter = new KeyvSqlite();
  await adapter.close();
  adapter.query = sql;
  // Without throwOnErrors, Keyv makes a storage failure look like a missing record.
  return new Keyv({ store: adapter, throwOnErrors: true, useKeyPrefix: false });
}

/** Deleted text lingers in the index's old segments, in free pages and in the write-ahead log. */
async function vacuum(sql: Sql): Promise<void> {
  for (const index of ["notes_index", "passages_index"])
    await sql(`INSERT INTO ${index} (${index}) VALUES ('optimize')`);
  await sql("VACUUM");
  await sql(`PRAGMA busy_timeout = ${BUSY_MS}`);
  const [log] = await sql<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)");
  if (log?.busy)
    throw new UserError(
      "Another program is reading the database, so traces stay in its log. Close it and purge again.",
    );
}

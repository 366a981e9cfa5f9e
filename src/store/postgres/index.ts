import KeyvPostgres from "@keyv/postgres";
import { Keyv } from "keyv";
import pg from "pg";
import { messageOf, UserError } from "../../core/errors.ts";
import { sqlShelves } from "../library.ts";
import { migratePostgres } from "../migrations.ts";
import { sqlNotes } from "../notes.ts";
import type { Matches } from "../search.ts";
import type { Store, StoreOptions } from "../store.ts";
import { inTransaction, type Sql } from "../store.ts";
import { relayHints } from "./hints.ts";
import { PostgresJournal } from "./journal.ts";
import { postgresLocks } from "./locks.ts";
import { postgresQueue } from "./queue.ts";

/** ts_rank ignores how rare a word is, so the score is lowered for a word that many rows have. */
const matches: Matches = (table, value, filter, limit) => `
  SELECT id, (1 + ts_rank(search, query, 1)) / ln(1 + count(*) OVER ()) AS score FROM (
    SELECT id, search, query FROM ${table}, plainto_tsquery('threadwright', ${value}) AS query
    WHERE search @@ query AND ${filter} ORDER BY id + 0 DESC LIMIT ${limit}) AS latest`;

export async function openPostgres(
  url: string,
  { lock, onLockLost, redact, log }: StoreOptions,
  mostThreads?: number,
): Promise<Store> {
  const config = { ...splitOptions(url), keepAlive: true, connectionTimeoutMillis: 30_000 };
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  // A connection's error would end the process if it had no listener. The query that meets the error still rejects.
  const pool = new pg.Pool({ ...config, types })
    .on("error", () => {})
    .on("connect", (one) => one.on("error", () => {}));
  const sql = sqlOn(pool);
  const locks = postgresLocks(config, log);

  async function transaction(begin: string, work: (sql: Sql) => Promise<void>): Promise<void> {
    const client = await pool.connect();
    await inTransaction(sqlOn(client), begin, work).finally(() => client.release());
  }

  try {
    if (lock) await locks.hold(lock, onLockLost);
    await transaction("BEGIN", migratePostgres);
    // The journal comes first, because a hint can arrive before the relay is returned.
    const journal = new PostgresJournal({ sql, redact, relay: (hint): void => relay.send(hint) });
    const relay = await relayHints(config, sql, (hint) => journal.hear(hint), log);
    return {
      journal,
      records: recordsOn(pool),
      notes: sqlNotes(sql, matches),
      shelves: sqlShelves(sql, matches),
      queue: (name, job) => postgresQueue(config, name, job, log, name === "work" ? mostThreads : undefined),
      slots: locks.slots,
      close: () =>
        relay
          .close()
          .then(() => pool.end())
          .then(locks.close),
      sql,
      transaction: (work) => transaction("BEGIN ISOLATION LEVEL REPEATABLE READ", work),
      vacuum: async () => void (await sql("VACUUM journal, keyv, notes, library, passages")),
    };
  } catch (error) {
    await Promise.all([pool.end(), locks.close()]);
    if (error instanceof UserError) throw error;
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new UserError(`Cannot use PostgreSQL (${cause}). Check DATABASE_URL, and that the server is running.`);
  }
}

/** Options left in the address would replace those that the queue adds to its own connections. */
function splitOptions(address: string): { connectionString: string; options?: string } {
  const url = new URL(address);
  const options = url.searchParams.get("options");
  if (options === null) return { connectionString: address };
  url.searchParams.delete("options");
  return { connectionString: url.href, options };
}

/** The shared statements are written for SQLite, which differs only in its placeholders and its INDEXED BY clauses. */
function sqlOn(client: pg.Pool | pg.PoolClient): Sql {
  return async (statement, ...values) =>
    (await client.query(statement.replace(/\?(?=\d)/g, "$").replace(/ INDEXED BY \w+/g, ""), values)).rows;
}

/** The adapter is given our pool, because its own is global and crashes the process when the server restarts. */
function recordsOn(pool: pg.Pool): Keyv {
  class OnPool extends KeyvPostgres {
    override async connect(): ReturnType<KeyvPostgres["connect"]> {
      return async (statement, values) => (await pool.query(statement, values)).rows;
    }
  }
  return new Keyv({ store: new OnPool(), throwOnErrors: true, useKeyPrefix: false });
}

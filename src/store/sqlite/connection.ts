import { once } from "node:events";
import { createRequire } from "node:module";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type * as Driver from "sqlite3";
import { messageOf, UserError } from "../../core/errors.ts";
import { inTransaction, type Sql } from "../store.ts";

const STATEMENTS_KEPT = 1000;
const LOCK_RETRY_MS = 20;
const WRITES = /^\s*(INSERT|UPDATE|DELETE)\b/;

const DRIVER_ADVICE = `If npm skipped its install script, run:
  npm pkg set allowScripts.sqlite3=true --json
  npm rebuild sqlite3
If its prebuilt binary does not suit this system, compile it (this needs Python, make and a C++ compiler):
  npm explore sqlite3 -- npm run rebuild`;

/** Loads Keyv's own copy of the driver, whichever version that is, so that no install compiles a second one. */
export function loadDriver(): typeof Driver {
  try {
    return createRequire(createRequire(import.meta.url).resolve("@keyv/sqlite"))("sqlite3");
  } catch (error) {
    const [cause] = messageOf(error).split(/ Tried:|\n/);
    throw new UserError(`The sqlite3 package does not load (${cause}).\n${DRIVER_ADVICE}`);
  }
}

export interface Connection {
  sql: Sql;
  close(): Promise<void>;
}

interface Request<Row = unknown> {
  run(): Promise<Row[]>;
  resolve(rows: Row[]): void;
  reject(error: unknown): void;
}

/**
 * Statements take turns: all the writes that are waiting share one synced commit, and then the rest run.
 * So no caller hears of a write, or reads one, before it is on disk.
 */
export async function connect(file: string, busyMs: number): Promise<Connection> {
  const database = new (loadDriver().Database)(file);
  await once(database, "open");
  database.configure("busyTimeout", LOCK_RETRY_MS);
  const { sql: prepared, forget } = preparing(database);
  const sql = waitingForLocks(prepared, busyMs);
  const [writes, others]: [Request[], Request[]] = [[], []];
  let working: Promise<void> | undefined;

  async function work(): Promise<void> {
    while (writes.length + others.length > 0) {
      await nextTurn();
      await (writes.length > 1 ? commitTogether(sql, writes.splice(0)) : runEach(writes.splice(0)));
      await runEach(others.splice(0));
    }
    working = undefined;
  }

  return {
    sql: <Row>(statement: string, ...values: unknown[]) =>
      new Promise<Row[]>((resolve, reject) => {
        const request: Request<Row> = { run: () => sql(statement, ...values), resolve, reject };
        (WRITES.test(statement) ? writes : others).push(request);
        working ??= work();
      }),
    async close() {
      while (working) await working;
      forget();
      await promisify(database.close).call(database);
    },
  };
}

async function runEach(requests: Request[]): Promise<void> {
  await Promise.all(requests.map(({ run, resolve, reject }) => run().then(resolve, reject)));
}

/** A statement that fails does so alone, unless SQLite drops the transaction, as it may on a full disk. */
async function commitTogether(sql: Sql, writes: Request[]): Promise<void> {
  let outcomes: Promise<unknown[]>[] = [];
  try {
    await inTransaction(sql, "BEGIN IMMEDIATE", async () => {
      outcomes = writes.map(({ run }) => run());
      await Promise.allSettled(outcomes);
    });
    for (const [index, { resolve, reject }] of writes.entries()) outcomes[index]?.then(resolve, reject);
  } catch (error) {
    const failed = (await Promise.allSettled(outcomes)).find((outcome) => outcome.status === "rejected");
    for (const { reject } of writes) reject(failed?.reason ?? error);
  }
}

/** SQLite's own wait for a lock holds one of Node's four threads, which the lock's holder may need to finish. */
function waitingForLocks(sql: Sql, limitMs: number): Sql {
  return async (statement, ...values) => {
    const deadline = Date.now() + limitMs;
    for (;;) {
      try {
        return await sql(statement, ...values);
      } catch (error) {
        if ((error as { code?: string }).code !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
        await sleep(LOCK_RETRY_MS);
      }
    }
  };
}

/** Keeps statements for their next use, because preparing one costs more than running it. */
function preparing(database: Driver.Database): { sql: Sql; forget(): void } {
  const idle = new Map<string, Driver.Statement[]>();
  let prepared = 0;

  function forget(): void {
    for (const statement of [...idle.values()].flat()) statement.finalize();
    idle.clear();
    prepared = 0;
  }

  const sql: Sql = <Row>(text: string, ...values: unknown[]) =>
    new Promise<Row[]>((resolve, reject) => {
      const kept = idle.get(text)?.pop();
      if (!kept && ++prepared > STATEMENTS_KEPT) forget();
      const statement = kept ?? database.prepare(text, (error) => error && reject(error));
      statement.all<Row>(values, (error, rows) => {
        if (error) return void statement.finalize(() => reject(error));
        if (!idle.get(text)?.push(statement)) idle.set(text, [statement]);
        resolve(rows);
      });
    });
  return { sql, forget };
}

// A SQLite database in memory that holds a thread's tables and nothing else.
import { promisify } from "node:util";
import { loadDriver } from "../store/sqlite/connection.ts";
import { CODE_NAME, type FilledColumn } from "./columns.ts";
import type { Value } from "./table.ts";

const QUERY_SECONDS = 10;
const LONGEST_VALUE = 1_000_000;
const VALUES_A_STATEMENT = 5000;

export interface Selection {
  columns: string[];
  rows: Value[][];
}

export interface Database {
  add(table: string, columns: FilledColumn[]): Promise<void>;
  alias(name: string, table: string): Promise<void>;
  select(sql: string, limit: number): Promise<Selection>;
  close(): Promise<void>;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Quantities are REAL even when whole, or dividing one by another would round down. */
function declared({ name, type }: FilledColumn): string {
  return `${quoted(name)} ${type !== "number" ? "TEXT COLLATE NOCASE" : CODE_NAME.test(name) ? "INTEGER" : "REAL"}`;
}

export async function openDatabase(): Promise<Database> {
  const driver = loadDriver();
  const db = new driver.Database(":memory:");
  // This runs only the first statement of its text, whatever follows.
  const all = promisify<string, Value[], Record<string, Value>[]>(db.all.bind(db));
  await all("PRAGMA temp_store = MEMORY", []);
  db.configure("limit", driver.LIMIT_ATTACHED, 0);
  db.configure("limit", driver.LIMIT_LENGTH, LONGEST_VALUE);

  return {
    async add(table, columns) {
      await all(`CREATE TABLE ${quoted(table)} (${columns.map(declared)})`, []);
      const count = columns[0]?.values.length ?? 0;
      const batch = Math.floor(VALUES_A_STATEMENT / columns.length);
      const row = `(${columns.map(() => "?")})`;
      for (let start = 0; start < count; start += batch) {
        const rows = Math.min(batch, count - start);
        const bound: Value[] = [];
        for (let at = start; at < start + rows; at++) for (const { values } of columns) bound.push(values[at] ?? null);
        await all(`INSERT INTO ${quoted(table)} VALUES ${Array(rows).fill(row)}`, bound);
      }
    },
    async alias(name, table) {
      await all(`CREATE VIEW ${quoted(name)} AS SELECT * FROM ${quoted(table)}`, []);
    },
    // A view can hold nothing but a query. It also tells the order of its columns, and their names when there is no row.
    async select(sql, limit) {
      await all(`CREATE TEMP VIEW "the query" AS ${sql}`, []);
      const timer = setTimeout(() => db.interrupt(), QUERY_SECONDS * 1000);
      try {
        const columns = (await all('PRAGMA table_info("the query")', [])).map(({ name }) => String(name));
        const found = await all(`SELECT * FROM "the query" LIMIT ${limit}`, []);
        return { columns, rows: found.map((row) => columns.map((name) => tidied(row[name]))) };
      } catch (error) {
        if ((error as { code?: string }).code !== "SQLITE_INTERRUPT") throw error;
        throw new Error(`It was stopped: it took more than ${QUERY_SECONDS} s`);
      } finally {
        clearTimeout(timer);
        await all('DROP VIEW "the query"', []);
      }
    },
    close: promisify(db.close.bind(db)),
  };
}

/** Beyond 14 digits, a sum holds only the noise of binary fractions. */
function tidied(value: Value | Buffer = null): Value {
  if (typeof value === "number") return Number.isInteger(value) ? value : Number(value.toPrecision(14));
  return Buffer.isBuffer(value) ? value.toString("hex") : value;
}

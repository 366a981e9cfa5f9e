// A SQLite database in memory that holds a thread's tables and nothing else.
import { promisify } from "node:util";
import { loadDriver } from "../store/sqlite/connection.ts";
import { CODE_NAME, type FilledColumn } from "./columns.ts";
import type { Value } from "./table.ts";

const QUERY_SECONDS = 10;
const LONGEST_VALUE = 1_000_000;
const VALUES_A_STATEMENT = 5000;
const ROWS_A_PAGE = 5000;
const AGGREGATES = new Map(
  Object.entries({ sum: "total", avg: "average", min: "lowest", max: "highest", count: "count" }),
);
const PERIODS = new Map(Object.entries({ "%Y": "year", "%Y-%m": "month", "%m": "month" }));

export interface Selection {
  columns: string[];
  rows: Value[][];
}

export interface Database {
  add(table: string, columns: FilledColumn[]): Promise<void>;
  /** It takes the place of any view of that name. */
  addView(name: string, sql: string): Promise<void>;
  select(sql: string, limit: number): Promise<Selection>;
  close(): Promise<void>;
}

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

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
      await all(`DROP VIEW IF EXISTS ${quoted(table)}`, []);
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
    async addView(name, sql) {
      await all(`DROP VIEW IF EXISTS ${quoted(name)}`, []);
      await all(`CREATE VIEW ${quoted(name)} AS ${sql}`, []);
    },
    // A view can hold nothing but a query. It also tells the order of its columns, and their names when there is no row.
    async select(sql, limit) {
      await all(`CREATE TEMP VIEW "the query" AS ${sql}`, []);
      const timer = setTimeout(() => db.interrupt(), QUERY_SECONDS * 1000);
      try {
        const columns = (await all('PRAGMA table_info("the query")', [])).map(({ name }) => String(name));
        await all(`CREATE TEMP TABLE "the result" AS SELECT * FROM "the query" LIMIT ${limit}`, []);
        const rows: Value[][] = [];
        // The driver needs several times a result's size, so a large one is taken in pages.
        for (let at = 0; rows.length === at; at += ROWS_A_PAGE) {
          for (const row of await all(`SELECT * FROM "the result" LIMIT ${ROWS_A_PAGE} OFFSET ${at}`, []))
            rows.push(columns.map((name) => tidied(row[name])));
        }
        return { columns: columns.map(plainName), rows };
      } catch (error) {
        if ((error as { code?: string }).code !== "SQLITE_INTERRUPT") throw error;
        throw new Error(`It was stopped: it took more than ${QUERY_SECONDS} s`);
      } finally {
        clearTimeout(timer);
        await all('DROP TABLE IF EXISTS "the result"', []);
        await all('DROP VIEW "the query"', []);
      }
    },
    close: promisify(db.close.bind(db)),
  };
}

/** A column that the query did not name is called by its expression, which would head a table or a chart's axis. */
function plainName(name: string): string {
  const [, aggregate = "", column] =
    /^(\w+)\((?:(?<=count\()distinct )?(?:\w+\.)?`?([\p{L}\p{N}_]+|\*)`?\)$/iu.exec(name) ?? [];
  const word = AGGREGATES.get(aggregate.toLowerCase());
  if (word) return word === "count" ? word : `${word}_${column}`.replace(/^total_(?=total)/, "");
  return PERIODS.get(/^strftime\('([^']*)', ?[^,()]+\)$/i.exec(name)?.[1] ?? "") ?? name;
}

/** Beyond 14 digits, a sum holds only the noise of binary fractions. */
function tidied(value: Value | Buffer = null): Value {
  if (typeof value === "number") return Number.isInteger(value) ? value : Number(value.toPrecision(14));
  return Buffer.isBuffer(value) ? value.toString("hex") : value;
}

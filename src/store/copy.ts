import { UserError } from "../core/errors.ts";
import type { Store } from "./store.ts";
import { placeholders, type Sql } from "./store.ts";

const PAGE = 200;
/** Each table's key and other columns. The journal goes first, since its trigger makes every thread due. */
const TABLES = {
  journal: ["thread, seq", "at, by_driver, type, id, person, channel, tokens, cost, event"],
  threads: ["id", "work, delivery, library"],
  keyv: ["key", "value"],
  notes: ["id", "scope, key, thread, at, model, sketch, words, note, vector"],
  library: ["id", "thread, scope, kind, url, at, version, item"],
  passages: ["id", "item, version, position, scope, thread, model, sketch, words, text, vector"],
} as const;
const DUE_AS_BEFORE =
  "ON CONFLICT (id) DO UPDATE SET work = excluded.work, delivery = excluded.delivery, library = excluded.library";

/** Copies a snapshot into an empty store of either kind, whole or not at all. Returns the number of rows in each table. */
export async function copyStore(from: Store, to: Store): Promise<Record<keyof typeof TABLES, number>> {
  const counts = { journal: 0, threads: 0, keyv: 0, notes: 0, library: 0, passages: 0 };
  const names = Object.keys(TABLES) as (keyof typeof TABLES)[];
  await to.transaction(async (write) => {
    for (const table of names) {
      if ((await write(`SELECT 1 FROM ${table} LIMIT 1`)).length === 0) continue;
      throw new UserError("That database already holds Threadwright's data. Set DATABASE_URL to an empty one.");
    }
    await from.transaction(async (read) => {
      for (const table of names) counts[table] = await copyTable(read, write, table);
    });
  });
  return counts;
}

async function copyTable(read: Sql, write: Sql, table: keyof typeof TABLES): Promise<number> {
  const [key, others] = TABLES[table];
  // Notes and passages are numbered afresh, in the same order, so that the numbering goes on from there.
  const columns = table === "notes" || table === "passages" ? others : `${key}, ${others}`;
  const valuesIn = (row: Record<string, unknown>, list: string): unknown[] => list.split(", ").map((name) => row[name]);
  let [count, last]: [number, unknown[]] = [0, []];
  for (;;) {
    const after = count > 0 ? `WHERE (${key}) > (${placeholders(last)})` : "";
    const page = `SELECT ${key}, ${others} FROM ${table} ${after} ORDER BY ${key} LIMIT ${PAGE}`;
    const found = await read<Record<string, unknown>>(page, ...last);
    if (found.length === 0) return count;
    const rows = found.map((row) => valuesIn(row, columns));
    const tuples = rows.map((row, index) => `(${placeholders(row, index * row.length + 1)})`);
    const conflict = table === "threads" ? DUE_AS_BEFORE : "";
    await write(`INSERT INTO ${table} (${columns}) VALUES ${tuples.join(", ")} ${conflict}`, ...rows.flat());
    [count, last] = [count + rows.length, valuesIn(found.at(-1) ?? {}, key)];
  }
}

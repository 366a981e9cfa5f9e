import { UserError } from "../core/errors.ts";
import type { Sql } from "./sqlite.ts";

/** Entry N takes format N to N + 1. A released entry never changes. */
const MIGRATIONS: string[][] = [
  [
    `CREATE TABLE journal (
       thread TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, by_driver INTEGER NOT NULL,
       type TEXT NOT NULL, id TEXT, person TEXT, channel TEXT, tokens INTEGER, cost REAL, event TEXT NOT NULL,
       PRIMARY KEY (thread, seq))`,
    "CREATE INDEX journal_id ON journal (thread, id) WHERE id IS NOT NULL",
    "CREATE INDEX journal_person ON journal (person, type, at) WHERE person IS NOT NULL",
    "CREATE INDEX journal_channel ON journal (channel, type, at) WHERE channel IS NOT NULL",
    "CREATE INDEX journal_active ON journal (at) WHERE type IN ('message', 'approval', 'finished')",
    "CREATE TABLE threads (id TEXT PRIMARY KEY, work INTEGER, delivery INTEGER) WITHOUT ROWID",
    "CREATE INDEX threads_work ON threads (work) WHERE work IS NOT NULL",
    "CREATE INDEX threads_delivery ON threads (delivery) WHERE delivery IS NOT NULL",
    // A trigger, so that an append and its due times are one atomic statement.
    `CREATE TRIGGER journal_makes_due AFTER INSERT ON journal BEGIN
       INSERT INTO threads VALUES (new.thread, new.at, new.at) ON CONFLICT (id) DO UPDATE
       SET work = min(ifnull(work, new.at), new.at), delivery = min(ifnull(delivery, new.at), new.at)
       WHERE work IS NULL OR work > new.at OR delivery IS NULL OR delivery > new.at;
     END`,
  ],
];

export async function migrate(sql: Sql): Promise<void> {
  const [row] = await sql<{ user_version: number }>("PRAGMA user_version");
  const format = row?.user_version ?? 0;
  if (format > MIGRATIONS.length) {
    throw new UserError(
      `The data is in format ${format}, and this Threadwright reads up to ${MIGRATIONS.length}. Upgrade Threadwright, or set another DATA_DIR.`,
    );
  }
  await sql("PRAGMA journal_mode = WAL");
  await sql("PRAGMA synchronous = FULL");
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index < format) continue;
    for (const statement of ["BEGIN", ...statements, `PRAGMA user_version = ${index + 1}`, "COMMIT"])
      await sql(statement);
  }
}

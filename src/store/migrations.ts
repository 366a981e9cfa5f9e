import { UserError } from "../core/errors.ts";
import { inTransaction, type Sql } from "./store.ts";

const INDEXES = [
  "CREATE INDEX journal_id ON journal (thread, id) WHERE id IS NOT NULL",
  "CREATE INDEX journal_person ON journal (person, type, at) WHERE person IS NOT NULL",
  "CREATE INDEX journal_channel ON journal (channel, type, at) WHERE channel IS NOT NULL",
  "CREATE INDEX journal_active ON journal (at) WHERE type IN ('message', 'approval', 'finished')",
  "CREATE INDEX threads_work ON threads (work) WHERE work IS NOT NULL",
  "CREATE INDEX threads_delivery ON threads (delivery) WHERE delivery IS NOT NULL",
  "CREATE INDEX notes_latest ON notes (scope, at)",
  "CREATE INDEX notes_thread ON notes (thread)",
  "CREATE INDEX notes_sketch ON notes (model, scope, sketch)",
];

const INDEX_NOTE = "INSERT INTO notes_index (rowid, words) VALUES (new.id, new.words);";
const UNINDEX_NOTE = "INSERT INTO notes_index (notes_index, rowid, words) VALUES ('delete', old.id, old.words);";

/** An item that was removed keeps only its id and its thread. */
const LIBRARY = [
  `CREATE TABLE library (
     id TEXT PRIMARY KEY, thread TEXT NOT NULL, scope TEXT, kind TEXT, url TEXT, at BIGINT, version TEXT, item TEXT)`,
  "CREATE INDEX library_thread ON library (thread)",
  "CREATE INDEX library_latest ON library (scope, kind, at)",
  "CREATE INDEX passages_sketch ON passages (model, scope, thread, sketch)",
  // A deleted message is looked for in every thread.
  "DROP INDEX journal_id",
  "CREATE INDEX journal_id ON journal (id, thread) WHERE id IS NOT NULL",
  // The library follows every journal, as the driver and delivery do. It begins with those that are already there.
  "ALTER TABLE threads ADD COLUMN library BIGINT",
  "UPDATE threads SET library = (SELECT max(at) FROM journal WHERE thread = threads.id)",
  "CREATE INDEX threads_library ON threads (library) WHERE library IS NOT NULL",
];

/** Entry N takes format N to N + 1. A released entry never changes. */
export const MIGRATIONS: { sqlite: string[]; postgres: string[] }[] = [
  {
    sqlite: [
      `CREATE TABLE journal (
         thread TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, by_driver INTEGER NOT NULL,
         type TEXT NOT NULL, id TEXT, person TEXT, channel TEXT, tokens INTEGER, cost REAL, event TEXT NOT NULL,
         PRIMARY KEY (thread, seq))`,
      "CREATE TABLE threads (id TEXT PRIMARY KEY, work INTEGER, delivery INTEGER) WITHOUT ROWID",
      // A trigger is used so that an append and its due times are one atomic statement.
      `CREATE TRIGGER journal_makes_due AFTER INSERT ON journal BEGIN
         INSERT INTO threads VALUES (new.thread, new.at, new.at) ON CONFLICT (id) DO UPDATE
         SET work = min(ifnull(work, new.at), new.at), delivery = min(ifnull(delivery, new.at), new.at)
         WHERE work IS NULL OR work > new.at OR delivery IS NULL OR delivery > new.at;
       END`,
      `CREATE TABLE notes (
         id INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, key TEXT NOT NULL, thread TEXT NOT NULL,
         at INTEGER NOT NULL, model TEXT NOT NULL, sketch TEXT, words TEXT NOT NULL, note TEXT NOT NULL, vector BLOB,
         UNIQUE (scope, key))`,
      "CREATE INDEX notes_scope ON notes (id, scope)",
      "CREATE VIRTUAL TABLE notes_index USING fts5 (words, content = notes, content_rowid = id, tokenize = 'porter ascii')",
      `CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN ${INDEX_NOTE} END`,
      `CREATE TRIGGER note_changed AFTER UPDATE OF words ON notes BEGIN ${UNINDEX_NOTE} ${INDEX_NOTE} END`,
      `CREATE TRIGGER note_deleted AFTER DELETE ON notes BEGIN ${UNINDEX_NOTE} END`,
      ...INDEXES,
    ],
    postgres: [
      `CREATE TABLE journal (
         thread TEXT COLLATE "C", seq INTEGER, at BIGINT NOT NULL, by_driver INTEGER NOT NULL,
         type TEXT NOT NULL, id TEXT, person TEXT, channel TEXT, tokens BIGINT, cost FLOAT, event TEXT NOT NULL,
         PRIMARY KEY (thread, seq))`,
      // `seq` repeats the journal's last position, because an UPDATE that waited for an append reads only this row again.
      "CREATE TABLE threads (id TEXT PRIMARY KEY, work BIGINT, delivery BIGINT, seq INTEGER NOT NULL DEFAULT 0)",
      `CREATE FUNCTION make_due() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
         INSERT INTO threads AS t VALUES (new.thread, new.at, new.at, new.seq) ON CONFLICT (id) DO UPDATE
         SET work = least(t.work, new.at), delivery = least(t.delivery, new.at), seq = greatest(t.seq, new.seq);
         RETURN NULL;
       END $$`,
      "CREATE TRIGGER journal_makes_due AFTER INSERT ON journal FOR EACH ROW EXECUTE FUNCTION make_due()",
      // Keyv's own table would limit a key's length, and would not keep a thread's keys together.
      `CREATE TABLE public.keyv (key TEXT COLLATE "C" PRIMARY KEY, value TEXT)`,
      // Words are reduced to their English stems and none is dropped, as on SQLite.
      "CREATE TEXT SEARCH DICTIONARY threadwright (TEMPLATE = snowball, LANGUAGE = english)",
      "CREATE TEXT SEARCH CONFIGURATION threadwright (COPY = simple)",
      "ALTER TEXT SEARCH CONFIGURATION threadwright ALTER MAPPING FOR asciiword WITH threadwright",
      `CREATE TABLE notes (
         id BIGSERIAL PRIMARY KEY, scope TEXT NOT NULL, key TEXT NOT NULL, thread TEXT NOT NULL,
         at BIGINT NOT NULL, model TEXT NOT NULL, sketch TEXT, words TEXT NOT NULL, note TEXT NOT NULL, vector BYTEA,
         search TSVECTOR GENERATED ALWAYS AS (to_tsvector('threadwright', words)) STORED, UNIQUE (scope, key))`,
      "CREATE INDEX notes_index ON notes USING GIN (search)",
      ...INDEXES,
    ],
  },
  {
    sqlite: [
      `CREATE TABLE passages (
         id INTEGER PRIMARY KEY AUTOINCREMENT, item TEXT NOT NULL, version TEXT NOT NULL, position INTEGER NOT NULL,
         scope TEXT NOT NULL, thread TEXT NOT NULL, model TEXT NOT NULL, sketch TEXT, words TEXT NOT NULL,
         text TEXT NOT NULL, vector BLOB, UNIQUE (item, version, position))`,
      "CREATE INDEX passages_scope ON passages (id, scope, thread)",
      "CREATE VIRTUAL TABLE passages_index USING fts5 (words, content = passages, content_rowid = id, tokenize = 'porter ascii')",
      "INSERT INTO passages_index (passages_index, rank) VALUES ('secure-delete', 1)",
      `CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
         INSERT INTO passages_index (rowid, words) VALUES (new.id, new.words);
       END`,
      `CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
         INSERT INTO passages_index (passages_index, rowid, words) VALUES ('delete', old.id, old.words);
       END`,
      ...LIBRARY,
      "DROP TRIGGER journal_makes_due",
      `CREATE TRIGGER journal_makes_due AFTER INSERT ON journal BEGIN
         INSERT INTO threads VALUES (new.thread, new.at, new.at, new.at) ON CONFLICT (id) DO UPDATE
         SET work = min(ifnull(work, new.at), new.at), delivery = min(ifnull(delivery, new.at), new.at),
           library = min(ifnull(library, new.at), new.at)
         WHERE work IS NULL OR work > new.at OR delivery IS NULL OR delivery > new.at OR library IS NULL OR library > new.at;
       END`,
    ],
    postgres: [
      `CREATE TABLE passages (
         id BIGSERIAL PRIMARY KEY, item TEXT NOT NULL, version TEXT NOT NULL, position INTEGER NOT NULL,
         scope TEXT NOT NULL, thread TEXT NOT NULL, model TEXT NOT NULL, sketch TEXT, words TEXT NOT NULL,
         text TEXT NOT NULL, vector BYTEA,
         search TSVECTOR GENERATED ALWAYS AS (to_tsvector('threadwright', words)) STORED, UNIQUE (item, version, position))`,
      "CREATE INDEX passages_index ON passages USING GIN (search)",
      ...LIBRARY,
      `CREATE OR REPLACE FUNCTION make_due() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
         INSERT INTO threads AS t VALUES (new.thread, new.at, new.at, new.seq, new.at) ON CONFLICT (id) DO UPDATE
         SET work = least(t.work, new.at), delivery = least(t.delivery, new.at), seq = greatest(t.seq, new.seq),
           library = least(t.library, new.at);
         RETURN NULL;
       END $$`,
    ],
  },
];

export function refuseNewer(format: number, setting: string): void {
  if (format <= MIGRATIONS.length) return;
  throw new UserError(
    `The data is in format ${format}, and this Threadwright reads up to ${MIGRATIONS.length}. Upgrade Threadwright, or set another ${setting}.`,
  );
}

export async function migrateSqlite(sql: Sql): Promise<void> {
  const format = async (): Promise<number> =>
    (await sql<{ user_version: number }>("PRAGMA user_version"))[0]?.user_version ?? 0;
  await sql("PRAGMA journal_mode = WAL");
  await sql("PRAGMA synchronous = FULL");
  if ((await format()) === MIGRATIONS.length) return;
  await inTransaction(sql, "BEGIN IMMEDIATE", async () => {
    // The format is read again, because another process may have got here first.
    await bringForward(sql, "sqlite", await format());
    await sql(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}

/** Call it in a transaction. */
export async function migratePostgres(sql: Sql): Promise<void> {
  await sql("SELECT pg_advisory_xact_lock(hashtext('threadwright'))");
  await sql("CREATE TABLE IF NOT EXISTS formats (format INTEGER PRIMARY KEY)");
  const [row] = await sql<{ format: number | null }>("SELECT max(format) AS format FROM formats");
  await bringForward(sql, "postgres", row?.format ?? 0);
  await sql("INSERT INTO formats VALUES (?1) ON CONFLICT DO NOTHING", MIGRATIONS.length);
}

async function bringForward(sql: Sql, dialect: "sqlite" | "postgres", format: number): Promise<void> {
  refuseNewer(format, dialect === "sqlite" ? "DATA_DIR" : "DATABASE_URL");
  for (const statement of MIGRATIONS.slice(format).flatMap((migration) => migration[dialect])) await sql(statement);
}

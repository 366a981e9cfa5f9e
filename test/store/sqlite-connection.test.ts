import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { connect } from "../../src/store/sqlite/connection.ts";
import { emptyFolder } from "./folder.ts";

async function open(file = join(emptyFolder(), "test.sqlite")) {
  const { sql, close } = await connect(file, 60_000);
  onTestFinished(close);
  await sql("PRAGMA journal_mode = WAL");
  await sql("CREATE TABLE IF NOT EXISTS rows (id INTEGER PRIMARY KEY, text TEXT)");
  const insert = (id: number, text = "") => sql("INSERT INTO rows VALUES (?1, ?2)", id, text);
  const ids = async () => (await sql<{ id: number }>("SELECT id FROM rows")).map(({ id }) => id);
  return { file, sql, insert, ids };
}

it("commits writes that wait together once", async () => {
  const { sql, insert, ids } = await open();
  await sql("PRAGMA wal_checkpoint(TRUNCATE)");
  await Promise.all(Array.from({ length: 50 }, (_, id) => insert(id)));
  expect(await sql("PRAGMA wal_checkpoint")).toMatchObject([{ log: 1 }]);
  expect(await ids()).toHaveLength(50);
});

it("answers a write only once another connection can read it", async () => {
  const one = await open();
  const other = await open(one.file);
  await Promise.all([1, 2, 3].map((id) => one.insert(id).then(async () => expect(await other.ids()).toContain(id))));
});

it("lets more connections write at once than Node has threads", async () => {
  const first = await open();
  const all = [first, ...(await Promise.all([1, 2, 3, 4, 5].map(() => open(first.file))))];
  await Promise.all(all.flatMap(({ insert }, at) => [insert(2 * at), insert(2 * at + 1)]));
  expect(await first.ids()).toHaveLength(12);
});

it("fails a bad write alone", async () => {
  const { sql, insert, ids } = await open();
  await insert(1);
  const outcomes = await Promise.allSettled([insert(2), insert(1), sql("INSERT INTO nowhere VALUES (1)"), insert(3)]);
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
  expect(await ids()).toEqual([1, 2, 3]);
});

it("reports no write as stored that a full disk took back, and goes on", async () => {
  const { sql, insert, ids } = await open();
  await sql("PRAGMA max_page_count = 1");
  const outcomes = await Promise.allSettled([insert(0), insert(1), insert(2, "large".repeat(9000)), insert(3)]);
  const stored = await ids();
  for (const [id, outcome] of outcomes.entries()) {
    if (outcome.status === "fulfilled") expect(stored).toContain(id);
    else expect(outcome.reason).toMatchObject({ code: "SQLITE_FULL" });
  }
  expect(stored).not.toContain(2);
  await Promise.all([insert(4), insert(5)]);
  expect(await ids()).toEqual([...stored, 4, 5]);
});

it("runs more different statements than it keeps", async () => {
  const { sql } = await open();
  const numbers = Array.from({ length: 1100 }, (_, number) => number);
  const select = () => Promise.all(numbers.map((number) => sql(`SELECT ${number} AS number`)));
  expect([await select(), await select()]).toEqual(Array(2).fill(numbers.map((number) => [{ number }])));
});

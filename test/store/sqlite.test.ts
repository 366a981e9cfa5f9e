import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { backup } from "../../src/cli/data/backup.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openStore } from "../../src/store/index.ts";
import { databaseIn } from "../../src/store/sqlite/file.ts";
import { message, open, storeContract } from "./contract.ts";
import { dataContract } from "./data-contract.ts";
import { emptyFolder } from "./folder.ts";
import { note } from "./notes-contract.ts";
import { shelvesContract } from "./shelves-contract.ts";

const empty = () => parseSettings({ DATA_DIR: emptyFolder() });

/** Closed data that holds one thread, after some more statements. */
async function stored(...statements: string[]) {
  const settings = empty();
  const { journal, records, sql, close } = await openStore(settings);
  await journal.append("a", [message("1")]);
  await records.set("a:key", 1);
  const roots = await sql<{ rootpage: number }>("SELECT rootpage FROM sqlite_schema WHERE name IN ('journal', 'keyv')");
  for (const statement of statements) await sql(statement);
  await close();
  return { settings, file: databaseIn(settings.DATA_DIR), roots };
}

describe("SQLite", () => {
  storeContract(empty);
  dataContract(empty);
  shelvesContract(empty);

  it("names the file and the fix when DATA_DIR cannot be used", async () => {
    const file = join(emptyFolder(), "a-file");
    writeFileSync(file, "");
    await expect(openStore(parseSettings({ DATA_DIR: file }))).rejects.toThrow(/threadwright\.sqlite.*DATA_DIR/s);
  });

  it("backs up nothing from a DATA_DIR that holds no data", async () => {
    await expect(backup(empty(), emptyFolder())).rejects.toThrow(/no data.*DATA_DIR/);
  });

  it.each([1, 2])("opens format %i whole, with the same tables as new data", async (format) => {
    const settings = empty();
    copyFileSync(`test/fixtures/format-${format}.sqlite`, databaseIn(settings.DATA_DIR));
    const [old, fresh] = [await open(settings), await open(empty())];
    const schema = "SELECT name, sql FROM sqlite_schema ORDER BY name";
    expect(await old.sql(schema)).toEqual(await fresh.sql(schema));
    expect(await old.sql("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
    for (const [name, text] of Object.entries({ turbine: "It has 42 blades.", greeting: "Hello, Zoë." })) {
      const entries = await old.journal.read(`terminal-local-${name}`);
      expect(entries.map(({ seq }) => seq)).toEqual(entries.map((_, index) => index + 1));
      expect(entries.map(({ event }) => event)).toContainEqual(expect.objectContaining({ type: "answer", text }));
      expect(await old.records.get(`terminal-local-${name}:delivery`)).toHaveProperty("through");
    }
    expect(await old.journal.spentSince("person", "local", 0)).toMatchObject({ tokens: format === 1 ? 440 : 770 });
    if (format === 1) expect(await old.journal.due("library", Date.now())).toHaveLength(2);
    else expect(await old.shelves.search({ scopes: ["public/terminal/local"] }, "lease", 5)).toHaveLength(1);
    const scopes = ["public/terminal/local"];
    expect(await old.notes.search(scopes, "cafe 東京", 5)).toMatchObject([{ key: "café" }]);
    const embedding = { model: "custom/scripted", vector: Float32Array.from([0.6, -0.8]) };
    expect(await old.notes.nearest(scopes, embedding, 5)).toMatchObject([{ similarity: expect.closeTo(1) }]);
  });

  it.each(["WAL", "DELETE"])("refuses newer data in %s mode, and changes not one byte", async (mode) => {
    const { settings, file } = await stored(
      "DROP TABLE keyv",
      "PRAGMA user_version = 99",
      `PRAGMA journal_mode = ${mode}`,
    );
    const before = readFileSync(file);
    await expect(openStore(settings, { lock: "bot" })).rejects.toThrow(/format 99.*Upgrade/);
    expect(readFileSync(file).equals(before)).toBe(true);
    expect(readdirSync(settings.DATA_DIR)).toEqual(["threadwright.sqlite"]);
  });

  it.each([
    ["emptied", () => Buffer.alloc(0)],
    ["cut short", (bytes: Buffer) => bytes.subarray(0, bytes.length / 2)],
    ["overwritten", (bytes: Buffer) => bytes.fill("junk")],
  ])("refuses a file that was %s, and leaves it for recovery", async (_, damage) => {
    const { settings, file } = await stored();
    const damaged = damage(readFileSync(file));
    writeFileSync(file, damaged);
    await expect(openStore(settings)).rejects.toThrow(/threadwright\.sqlite.*damaged.*backup/);
    expect(readFileSync(file).equals(damaged)).toBe(true);
  });

  it("never takes a damaged page for an empty history or a missing record", async () => {
    const { settings, file, roots } = await stored();
    const bytes = readFileSync(file);
    for (const { rootpage } of roots) bytes.fill(0, (rootpage - 1) * 4096, rootpage * 4096);
    writeFileSync(file, bytes);
    const { journal, records } = await open(settings);
    await expect(journal.read("a")).rejects.toThrow(/damaged.*backup/);
    await expect(records.get("a:key")).rejects.toThrow(/damaged.*backup/);
  });

  it("says when the disk is full, keeps what it had, and goes on once there is room", async () => {
    const { journal, records, notes, sql } = await open((await stored()).settings);
    const text = "large ".repeat(8000);
    await sql("PRAGMA max_page_count = 1");
    await expect(journal.append("a", [message("2"), message("3", { text })])).rejects.toThrow(/disk is full/);
    await expect(records.set("a:key", text)).rejects.toThrow(/disk is full/);
    await expect(notes.put(note("key", text))).rejects.toThrow(/disk is full/);
    expect(await records.get("a:key")).toBe(1);
    await sql("PRAGMA max_page_count = 100000");
    await journal.append("a", [message("3", { text })]);
    expect((await journal.read("a")).map(({ seq }) => seq)).toEqual([1, 2]);
  });

  it("refuses a second process under the same name, until the first is killed or closes", async () => {
    const settings = empty();
    const script = `const { openSqlite } = await import(${JSON.stringify(new URL("../../dist/src/store/sqlite/index.js", import.meta.url))});
      globalThis.store = await openSqlite(process.argv[1], { lock: "bot" });
      console.log("open");
      process.stdin.resume();`;
    const first = spawn(process.execPath, ["--input-type=module", "-e", script, settings.DATA_DIR]);
    onTestFinished(() => void first.kill("SIGKILL"));
    await once(first.stdout, "data");
    await expect(openStore(settings, { lock: "bot" })).rejects.toThrow(/already running.*DATA_DIR/);
    await (await openStore(settings)).close();
    const terminal = await openStore(settings, { lock: "terminal-local-main" });
    await expect(openStore(settings, { lock: "terminal-local-main" })).rejects.toThrow(/already open.*--thread/);
    await terminal.close();
    await (await openStore(settings, { lock: "terminal-local-main" })).close();

    first.kill("SIGKILL");
    await once(first, "exit");
    await (await openStore(settings, { lock: "bot" })).close();
  });

  it("lets several connections make the same new data at once", async () => {
    const settings = empty();
    const stores = await Promise.all([1, 2, 3].map(() => open(settings)));
    await Promise.all(stores.map(({ journal }, index) => journal.append("a", [message(`m${index}`)])));
    expect(await stores[0]?.journal.read("a")).toHaveLength(3);
  });
});

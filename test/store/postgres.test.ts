import { spawn } from "node:child_process";
import { once } from "node:events";
import pg from "pg";
import { afterAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { migrate } from "../../src/cli/data/migrate.ts";
import type { Hint } from "../../src/core/ports/store.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openStore } from "../../src/store/index.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { needsPostgres, type Postgres, startPostgres } from "../postgres.ts";
import { gate } from "../scenarios/script.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { message, open, storeContract } from "./contract.ts";
import { contentsOf, dataContract, fill, printed } from "./data-contract.ts";
import { emptyFolder } from "./folder.ts";
import { note } from "./notes-contract.ts";
import { shelvesContract } from "./shelves-contract.ts";

describe("PostgreSQL", () => {
  let server: Postgres;
  needsPostgres();
  beforeEach(async () => {
    server ??= await startPostgres();
  });
  afterAll(() => server?.close());

  const empty = async () => parseSettings({ DATA_DIR: emptyFolder(), DATABASE_URL: await server.createDatabase() });
  /** Both start at once on an empty database, as a cluster's processes do. */
  async function twoStores() {
    const settings = await empty();
    const [one, two] = await Promise.all([open(settings), open(settings)]);
    return { settings, one, two };
  }

  storeContract(empty);
  dataContract(empty);
  shelvesContract(empty);

  it("keeps positions gapless, and lets one driver win each round, when connections race", async () => {
    const { one, two } = await twoStores();
    let seen = 0;
    for (let round = 0; round < 10; round++) {
      const journals = [one, two, one, two].map(({ journal }) => journal);
      const appends = journals.map((journal, at) => journal.append("a", [message(`${round}-${at}`), message("x")]));
      const commits = await Promise.all(journals.map((journal) => journal.commit("a", [{ type: "concluded" }], seen)));
      expect(commits.filter(Boolean)).toHaveLength(1);
      seen = commits.find(Boolean)?.[0]?.seq as number;
      await Promise.all(appends);
    }
    expect((await one.journal.read("a")).map(({ seq }) => seq)).toEqual(Array.from({ length: 90 }, (_, at) => at + 1));
  });

  it("keeps a thread due when a settle overlaps an append", async () => {
    const { one, two } = await twoStores();
    await one.journal.append("a", [message("1")]);
    let settled: Promise<void> | undefined;
    await one.transaction(async (sql) => {
      await sql("INSERT INTO journal (thread, seq, at, by_driver, type, event) VALUES ('a', 2, 1, 0, 'notice', '{}')");
      settled = two.journal.settle("work", "a", 1);
      await eventually("the settle", async () => (await two.sql("SELECT 1 FROM pg_locks WHERE NOT granted")).length);
    });
    await settled;
    expect(await one.journal.due("work", Date.now())).toEqual(["a"]);
  });

  it("carries hints of any size to another process, once and in order", async () => {
    const { one, two } = await twoStores();
    const [here, there]: [Hint[], Hint[]] = [[], []];
    one.journal.subscribe((hint) => here.push(hint));
    two.journal.subscribe((hint) => there.push(hint));
    await one.journal.append("a", [message("1")]);
    one.journal.notify({ type: "draft", thread: "a", after: 1, text: `\0\n${"😀".repeat(9000)}` });
    await one.journal.append("b", [message("1")]);
    await eventually("the hints", () => there.length === 3);
    expect(there).toEqual(here.map(({ entries: _, ...hint }) => hint));
  });

  it("gives a thread to one of several workers at a time, woken by a process that has no job", async () => {
    const { one, two } = await twoStores();
    const [held, story] = [gate(), [] as string[]];
    const job = async (thread: string) => {
      story.push(thread);
      if (thread === "a") await held.opened.then(() => story.push("end"));
    };
    const gateway = one.queue("work", undefined);
    for (const queue of [gateway, one.queue("work", job), two.queue("work", job)]) onTestFinished(queue.close);
    gateway.wake("a");
    await eventually("the first job", () => story.length);
    for (const thread of ["a", "a", "b"]) gateway.wake(thread);
    await eventually("the other thread", () => story.includes("b"));
    held.open();
    await eventually("the second job", () => story.length >= 5);
    expect(story).toEqual(["a", "b", "end", "a", "end"]);
  });

  it("hands a frozen worker's thread to another, and refuses its late commit", async () => {
    const settings = await empty();
    const { journal, queue } = await open(settings);
    const script = `const { openStore } = await import(${JSON.stringify(new URL("../../dist/src/store/index.js", import.meta.url))});
      const { journal, queue } = await openStore({ DATABASE_URL: process.argv[1] });
      queue("work", async (thread) => {
        process.kill(process.pid, "SIGSTOP");
        console.log(await journal.commit(thread, [{ type: "answer", text: "late" }], 0) ? "won" : "lost");
      }).wake("a");`;
    const frozen = spawn(process.execPath, ["--input-type=module", "-e", script, settings.DATABASE_URL as string]);
    onTestFinished(() => void frozen.kill("SIGKILL"));
    const { sql } = await open(settings);
    const active = () => sql("SELECT 1 FROM bullmq.job WHERE state = 'active'").catch(() => []);
    await eventually("the first worker", async () => (await active()).length);

    const second = queue("work", async (thread) => void (await journal.commit(thread, [{ type: "concluded" }], 0)));
    onTestFinished(second.close);
    await eventually("the second worker", async () => (await journal.read("a")).length);
    frozen.kill("SIGCONT");
    expect(String(await once(frozen.stdout, "data"))).toBe("lost\n");
    expect(await journal.read("a")).toMatchObject([{ event: { type: "concluded" } }]);
  });

  it("fails plainly while the server is away, and then carries on with hints and jobs", async () => {
    const { settings, one, two } = await twoStores();
    const [hints, jobs]: [Hint[], string[]] = [[], []];
    two.journal.subscribe((hint) => hints.push(hint));
    const [gateway, worker] = [one.queue("work", undefined), two.queue("work", async (id) => void jobs.push(id))];
    for (const queue of [gateway, worker]) onTestFinished(queue.close);
    await one.records.set("a:key", 1);
    gateway.wake("before");
    await eventually("a job", () => jobs.length);

    await server.restart(async () => {
      await expect(one.journal.read("a")).rejects.toThrow();
      await expect(one.records.get("a:key")).rejects.toThrow();
      await expect(openStore(settings)).rejects.toThrow(/ECONNREFUSED.*DATABASE_URL/);
      gateway.wake("during");
      await new Promise((resolve) => setTimeout(resolve, 1200));
    });
    expect(await one.records.get("a:key")).toBe(1);
    gateway.wake("after");
    await eventually("a hint and a job", () => {
      one.journal.notify({ type: "appended", thread: "a", inbound: true });
      return hints.length > 0 && jobs.includes("after");
    });
  });

  it("copies a stopped SQLite installation whole, or not at all, and only into an empty database", async () => {
    const [settings, output] = [await empty(), printed()];
    const from = await openStore({ ...settings, DATABASE_URL: undefined }, { lock: "bot" });
    await fill(from, settings, "a", "narwhal");
    await from.journal.settle("work", "a", 2, 9e12);
    await from.journal.settle("delivery", "a", 2);
    await from.journal.append(
      "long",
      Array.from({ length: 450 }, (_, at) => message(`m${at}`)),
    );
    const [contents, long] = [await contentsOf(from, "a", "narwhal"), await from.journal.read("long")];
    await expect(migrate(settings)).rejects.toThrow(/already running/);
    await from.close();

    const to = await open(settings);
    await to.sql("ALTER TABLE notes ADD CONSTRAINT fails CHECK (false)");
    await expect(migrate(settings)).rejects.toThrow(/fails/);
    await to.sql("ALTER TABLE notes DROP CONSTRAINT fails");
    await migrate(settings);
    expect(output()).toContain("2 threads, 452 events, 2 records, 1 note, 1 passage");
    expect([await contentsOf(to, "a", "narwhal"), await to.journal.read("long")]).toEqual([contents, long]);
    expect(await to.journal.due("work", 9e12)).toEqual(["long", "a"]);
    await to.journal.settle("delivery", "long", 449);
    expect(await to.journal.due("delivery", 9e12)).toEqual(["long"]);
    expect(await to.journal.append("a", [message("a-1")], "a-1")).toBe(false);
    await to.notes.put(note("another", "narwhal"));
    expect(await to.notes.search(["ours"], "narwhal", 5)).toHaveLength(2);
    await expect(migrate(settings)).rejects.toThrow(/already holds/);
  });

  it("keeps its own session settings beside the options in DATABASE_URL", async () => {
    const settings = await empty();
    const DATABASE_URL = `${settings.DATABASE_URL}?options=-c%20work_mem%3D9MB%20-c%20idle_session_timeout%3D1h`;
    const queries = vi.spyOn(pg.Client.prototype, "query");
    onTestFinished(() => queries.mockRestore());
    const store = await openStore({ ...settings, DATABASE_URL }, { lock: "bot" });
    onTestFinished(store.close);

    // A setting can be read only from inside its session.
    const taking = queries.mock.calls.findIndex(([statement]) => String(statement).includes("pg_try_advisory_lock"));
    const holder = queries.mock.contexts[taking] as pg.Client;
    const show = "SELECT current_setting('idle_session_timeout') AS idle, current_setting('work_mem') AS memory";
    expect.soft((await holder.query(show)).rows).toEqual([{ idle: "10s", memory: "9MB" }]);
    expect(await store.sql(show)).toEqual([{ idle: "1h", memory: "9MB" }]);

    const jobs: string[] = [];
    const queue = store.queue("work", async (thread) => void jobs.push(thread));
    onTestFinished(queue.close);
    queue.wake("a");
    await eventually("the job", () => jobs.length);
  });

  it("brings format 1 forward, and has its threads indexed", async () => {
    const settings = await empty();
    const client = new pg.Client(settings.DATABASE_URL);
    await client.connect();
    const stored =
      "INSERT INTO journal (thread, seq, at, by_driver, type, event) VALUES ('a', 1, 5, 0, 'notice', '{}')";
    const formats = "CREATE TABLE formats (format INTEGER PRIMARY KEY); INSERT INTO formats VALUES (1)";
    await client.query([...MIGRATIONS[0].postgres, formats, stored].join(";")).finally(() => client.end());
    const { journal } = await open(settings);
    await journal.append("b", [message("1")]);
    expect(await journal.due("library", Date.now())).toEqual(["a", "b"]);
  });

  it("refuses newer data", async () => {
    const settings = await empty();
    await (await open(settings)).sql("INSERT INTO formats VALUES (99)");
    await expect(openStore(settings)).rejects.toThrow(/format 99.*DATABASE_URL/);
  });
});

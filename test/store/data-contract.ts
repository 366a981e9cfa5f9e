// What `backup` and `purge` must do on every back end.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { backup } from "../../src/cli/data/backup.ts";
import { purge } from "../../src/cli/data/purge.ts";
import { parseSettings, type Settings } from "../../src/settings/index.ts";
import type { Store } from "../../src/store/store.ts";
import { message, open, setClock } from "./contract.ts";
import { emptyFolder } from "./folder.ts";
import { note } from "./notes-contract.ts";
import { item } from "./shelves-contract.ts";

const DAY_MS = 86_400_000;
const embedding = { model: "m", vector: Float32Array.from([0.6, -0.8]) };

export function printed() {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.splice(0).join("");
}

/** Gives a thread something of every kind, each holding `word`. */
export async function fill(store: Store, { DATA_DIR }: Settings, thread: string, word: string, person = "ana") {
  const author = { id: person, name: word };
  await store.journal.append(thread, [message(`${thread}-1`, { text: `${word} \0 😀`, author })]);
  await store.journal.commit(thread, [{ type: "answer", text: `${word} `.repeat(3000) }], 1);
  await store.records.set(`${thread}:source:1`, word);
  await store.records.set(`message:${thread}`, { thread, callId: word });
  const kept = note(`${word} key`, word, { thread });
  await store.notes.put({ ...kept, value: `an earlier ${word}` });
  await store.notes.put(kept);
  await store.notes.embed(kept, embedding);
  await store.shelves.put(item(thread, { title: word }), { thread, seq: 1, scope: "ours", version: "1" }, [word]);
  for (const passage of await store.shelves.unembedded("m", 9)) await store.shelves.embed(passage, embedding);
  mkdirSync(join(DATA_DIR, "workspaces", thread), { recursive: true });
  writeFileSync(join(DATA_DIR, "workspaces", thread, "file"), word);
}

export async function contentsOf({ journal, records, notes, shelves }: Store, thread: string, word: string) {
  return {
    entries: await journal.read(thread),
    records: [await records.get(`${thread}:source:1`), await records.get(`message:${thread}`)],
    found: await notes.search(["ours"], word, 5),
    items: await shelves.get([thread], ["ours"]),
    passages: (await shelves.search({ scopes: ["ours"] }, word, 5)).map(({ text }) => text),
    nearPassages: (await shelves.nearest({ scopes: ["ours"] }, embedding, 9)).filter(
      (one) => one.passage.item === thread,
    ).length,
    near: (await notes.nearest(["ours"], embedding, 9)).filter((one) => one.note.thread === thread),
  };
}

export function filesWith(folder: string, text: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name));
  // Another process does the reading, because closing a file drops this one's SQLite locks on it.
  const script =
    "for (const path of process.argv.slice(2)) if (fs.readFileSync(path).includes(process.argv[1])) console.log(path)";
  return String(execFileSync(process.execPath, ["-e", script, text, ...paths]));
}

export function dataContract(empty: () => Settings | Promise<Settings>) {
  async function start() {
    const settings = await empty();
    return { settings, store: await open(settings), output: printed() };
  }

  describe("backup", () => {
    it("copies one moment of data that is being written, into a folder that opens as DATA_DIR", async () => {
      const { settings, store } = await start();
      await fill(store, settings, "a", "narwhal");
      const workspace = join(settings.DATA_DIR, "workspaces", "a");
      symlinkSync("../../elsewhere", join(workspace, "link"));
      execFileSync("mkfifo", [join(workspace, "pipe")]);
      const folder = join(emptyFolder(), "it's new");
      let done = false;
      const backingUp = backup(settings, folder).finally(() => {
        done = true;
      });
      do await store.journal.append("busy", [message("1"), message("2"), message("3")]);
      while (!done);
      await backingUp;

      expect(readdirSync(folder)).toEqual(["threadwright.sqlite", "workspaces"]);
      const restored = await open(parseSettings({ DATA_DIR: folder }));
      expect(await contentsOf(restored, "a", "narwhal")).toEqual(await contentsOf(store, "a", "narwhal"));
      const busy = await restored.journal.read("busy");
      expect([busy.length % 3, busy.at(-1)?.seq ?? 0]).toEqual([0, busy.length]);
      expect(readFileSync(join(folder, "workspaces/a/file"), "utf8")).toBe("narwhal");
      expect(readlinkSync(join(folder, "workspaces/a/link"))).toBe("../../elsewhere");
      await expect(backup(settings, folder)).rejects.toThrow(/not empty/);
      await expect(backup(settings, join(workspace, "copy"))).rejects.toThrow(/inside the workspaces/);
    });
  });

  describe("purge", () => {
    it("leaves only positions and message ids of a thread, and all of the others", async () => {
      const { settings, store } = await start();
      await fill(store, settings, "a", "narwhal");
      await fill(store, settings, "a-b", "walrus");
      const other = await contentsOf(store, "a-b", "walrus");
      expect(filesWith(settings.DATA_DIR, "narwhal")).not.toBe("");
      await purge(settings, { thread: "a", yes: true });

      expect(await contentsOf(store, "a", "narwhal")).toEqual({
        entries: [1, 2, 3].map((seq) => ({ seq, at: expect.any(Number), event: { type: "purged" } })),
        records: [undefined, undefined],
        found: [],
        items: [],
        passages: [],
        nearPassages: 0,
        near: [],
      });
      expect(filesWith(settings.DATA_DIR, "arwhal")).toBe("");
      expect(existsSync(join(settings.DATA_DIR, "workspaces/a"))).toBe(false);
      expect(await contentsOf(store, "a-b", "walrus")).toEqual(other);
      expect(await store.journal.threadsOf("ana", "general", 9)).toMatchObject([{ thread: "a-b" }]);
      expect(await store.journal.commit("a", [{ type: "answer", text: "late" }], 2)).toBeUndefined();

      await purge(settings, { thread: "a", yes: true });
      expect(await store.journal.append("a", [message("a-1")], "a-1")).toBe(false);
      expect(await store.journal.append("a", [message("a-2")], "a-2")).toBe(true);
      expect(await store.journal.read("a", 4)).toMatchObject([{ seq: 5 }]);
    });

    it("chooses by age and by person, lists the threads, and deletes nothing unasked", async () => {
      const { settings, store, output } = await start();
      setClock(100 * DAY_MS);
      for (const [thread, person] of Object.entries({ old: "ana", oldben: "ben", revived: "ana" }))
        await fill(store, settings, thread, thread, person);
      setClock(200 * DAY_MS);
      await store.journal.append("revived", [message("2", { author: { id: "ben", name: "Ben" } })]);
      const listed = async (options: object) => {
        await expect(purge(settings, options)).rejects.toThrow(/Nothing was deleted.*--yes/);
        return output().match(/^\w+/gm)?.sort();
      };
      expect(await listed({ olderThanDays: "30" })).toEqual(["old", "oldben"]);
      expect(await listed({ person: "ben" })).toEqual(["oldben", "revived"]);
      await purge(settings, { person: "ben", olderThanDays: 30, yes: true });
      expect(output()).toMatch(/^oldben {2}2 events, the last at 1970-04-11.*\nDeleted 1 thread\.\n$/);
      setClock(300 * DAY_MS);
      expect(await listed({ olderThanDays: 0 })).toEqual(["old", "revived"]);

      for (const options of [{}, { person: "", olderThanDays: 1 }, { olderThanDays: "" }])
        await expect(purge(settings, { ...options, yes: true })).rejects.toThrow(/Say which/);
      for (const olderThanDays of ["30d", -1, "Infinity"])
        await expect(purge(settings, { olderThanDays, yes: true })).rejects.toThrow(/number of days/);
      await expect(purge(settings, { thread: "..", yes: true })).rejects.toThrow(/no thread/);
    });
  });
}

// What every back end's library tables must do.
import { describe, expect, it } from "vitest";
import type { Settings } from "../../src/settings/index.ts";
import type { Item } from "../../src/store/library.ts";
import { message, open } from "./contract.ts";

export function item(id: string, more: Partial<Item> = {}): Item {
  const place = { platform: "test", server: "1", channel: "general", visibility: "public" } as const;
  return { id, kind: "file", title: "untitled", place, at: 1000, by: "Ana", confidential: false, ...more };
}

export function shelvesContract(empty: () => Settings | Promise<Settings>) {
  async function start() {
    const { journal, shelves, sql } = await open(await empty());
    for (const thread of ["a", "b"]) await journal.append(thread, [message("1")]);
    return {
      shelves,
      sql,
      put: (one: Item, passages: string[], filing = {}) =>
        shelves.put(one, { thread: "a", seq: 1, scope: "ours", version: "1", ...filing }, passages),
      find: async (text: string, except?: string) =>
        (await shelves.search({ scopes: ["ours"], except }, text, 5)).map((passage) => passage.text),
    };
  }

  describe("Shelves", () => {
    it("finds passages by their words or their title, within scopes and outside one thread", async () => {
      const { put, find, shelves } = await start();
      const filler = Array.from({ length: 120 }, (_, at) => `clause ${at}`);
      await put(item("x", { title: "lease.pdf" }), ["the opening", ...filler, "Narwhals \0 \ud83d 東京"]);
      await put(item("y", { at: 2000 }), ["a narwhal tusk"], { thread: "b" });
      await put(item("z"), ["a secret narwhal"], { scope: "theirs" });
      expect((await find("narwhal")).sort()).toEqual(["Narwhals \0 \ud83d 東京", "a narwhal tusk"]);
      expect(await find("narwhal", "a")).toEqual(["a narwhal tusk"]);
      expect((await find("lease"))[0]).toBe("the opening");
      expect((await shelves.list(["ours"], "file", 5)).map(({ id }) => id)).toEqual(["y", "x"]);
      expect(await shelves.get(["z"], ["ours"])).toEqual([]);
    });

    it("keeps a repeated passage once, with every passage in its place, and drops any number", async () => {
      const { put, shelves, sql } = await start();
      await put(item("x"), ["seal", "seal", "walrus", ...Array.from({ length: 45 }, (_, at) => `clause ${at}`)]);
      const found = await shelves.search({ scopes: ["ours"] }, "seal walrus", 5);
      expect(found.map(({ position }) => position).sort()).toEqual([0, 2]);
      await shelves.drop("x");
      expect(await sql("SELECT id FROM passages")).toEqual([]);
    });

    it("stores a version once when two processes write it, and replaces it with the next", async () => {
      const { put, find, shelves } = await start();
      await Promise.all([put(item("x"), ["walrus"]), put(item("x"), ["walrus"])]);
      expect(await find("walrus")).toEqual(["walrus"]);
      await put(item("x"), ["seal"], { version: "2" });
      expect(await find("walrus seal")).toEqual(["seal"]);
      expect(await shelves.versions("a")).toEqual(new Map([["x", "2"]]));
    });

    it("never takes back an item that was removed, or one from a purged event", async () => {
      const { put, find, shelves, sql } = await start();
      await put(item("x", { title: "walrus" }), ["walrus"]);
      await Promise.all([shelves.remove("x", "a"), shelves.remove("unseen", "a")]);
      await shelves.drop("x");
      await sql("UPDATE journal SET type = 'purged' WHERE thread = 'b'");
      for (const id of ["x", "unseen"]) await put(item(id), ["walrus"], { version: "2" });
      await put(item("late"), ["walrus"], { thread: "b" });
      expect(await find("walrus")).toEqual([]);
      expect(JSON.stringify(await sql("SELECT * FROM library"))).not.toMatch(/walrus|Ana|late/);
    });
  });
}

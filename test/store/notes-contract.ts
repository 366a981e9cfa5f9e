// What every back end's notes must do.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Note, Notes } from "../../src/core/ports/notes.ts";

export function note(key: string, value: string, more: Partial<Note> = {}): Note {
  return { scope: "ours", key, value, author: { id: "ana", name: "Ana" }, thread: "t", at: 1000, ...more };
}

const keys = (notes: Note[]) => notes.map(({ key }) => key);
const along = (model: string, ...numbers: number[]) => ({ model, vector: Float32Array.from(numbers) });

export function notesContract(open: () => Promise<Notes>) {
  async function holding(values: Record<string, string>) {
    const notes = await open();
    for (const [key, value] of Object.entries(values)) await notes.put(note(key, value));
    return { notes, find: async (text: string) => keys(await notes.search(["ours"], text, 5)) };
  }

  describe("Notes", () => {
    it("finds the near copy of an old note by its rare word, though later notes have all of its others", async () => {
      const common = Array.from({ length: 20 }, (_, at) => `word${at}`).join(" ");
      const later = Array.from({ length: 8 }, (_, at) => [`later${at}`, common]);
      const { notes } = await holding({ old: `narwhal ${common}`, ...Object.fromEntries(later) });
      expect(keys(await notes.search(["ours"], `${common} narwhal tusk`, 10, true))).toContain("old");
    });

    it("replaces, lists and deletes by scope and key, and the index follows", async () => {
      const { notes, find } = await holding({ plan: "walrus", other: "seal" });
      const [ours, theirs] = [note("plan", "narwhal \0 \ud83d", { at: 2000 }), note("plan", "walrus", { scope: "x" })];
      await notes.put(ours);
      await notes.put(theirs);
      expect(await notes.get("ours", "plan")).toEqual(ours);
      expect(keys(await notes.list(["ours"], 5))).toEqual(["plan", "other"]);
      expect(await notes.list(["ours", "x"], 5)).toHaveLength(3);
      expect([await find("walrus"), await find("narwhal")]).toEqual([[], ["plan"]]);

      expect([await notes.delete("ours", "plan"), await notes.delete("ours", "plan")]).toEqual([true, false]);
      expect(await notes.search(["ours", "x"], "narwhal walrus", 5)).toEqual([theirs]);
    });

    it("ranks more and rarer words first, and knows a word's other forms", async () => {
      const { find } = await holding({
        both: "the tidal turbine",
        rare: "the turbine hall",
        ...Object.fromEntries([1, 2, 3, 4].map((at) => [`n${at}`, "the tidal range"])),
        none: "what is the lunch",
      });
      const found = await find("What is a tidal turbine?");
      expect(found.slice(0, 2)).toEqual(["both", "rare"]);
      expect(found).not.toContain("none");
      expect(await find("turbines")).toHaveLength(2);
    });

    it("finds an old note among hundreds that each have one of its words", async () => {
      const { notes, find } = await holding({ old: "alpha beta" });
      await Promise.all(Array.from({ length: 420 }, (_, at) => notes.put(note(`n${at}`, at % 2 ? "alpha" : "beta"))));
      expect((await find("beta alpha"))[0]).toBe("old");
    });

    it("finds words whatever their script, case or accents, and reads no operators", async () => {
      const { find } = await holding({
        french: "Le CAFÉ de Zoë",
        japanese: "明日は東京タワーで会議があります",
        chinese: "我的猫叫Milo",
        korean: "서울에서 만나요",
        russian: "Встреча в Москве",
        hindi: "बैठक दिल्ली में",
        release_date: "C++ NEAR the end, or NOT",
      });
      const queries = {
        french: ["cafe", "zoe\u0308", "ＣＡＦＥ"],
        japanese: ["東京", "会議はいつ？", "ﾀﾜｰ"],
        chinese: ["猫", "milo"],
        korean: ["서울"],
        russian: ["москве"],
        hindi: ["दिल्ली"],
        release_date: ["release date", '"c++', "NEAR(end)", "NOT", "words:end* -x & !(y | z)"],
      };
      for (const [key, texts] of Object.entries(queries))
        for (const text of texts) expect([text, (await find(text))[0]]).toEqual([text, key]);
    });

    it("takes any text as a value and as a query", async () => {
      const { notes, find } = await holding({});
      const unit = fc.oneof(fc.string({ unit: "binary", maxLength: 3 }), fc.constantFrom(..."\"'*^:()\\\0 -", " OR "));
      const property = fc.asyncProperty(fc.string({ unit }), async (text) => {
        await notes.put(note("any", `${text} needle`));
        expect(await find(`${text} needle`)).toEqual(["any"]);
        expect((await find(text)).length).toBeLessThan(2);
      });
      await fc.assert(property, { seed: 1, numRuns: 50 });
    });

    it("finds the nearest embeddings of one model and scope, and forgets that of a changed note", async () => {
      const { notes } = await holding({ east: "e", north: "n", stale: "before" });
      const theirs = note("east", "e", { scope: "x" });
      await notes.put(theirs);
      await notes.embed(theirs, along("new", 1, 0));
      await notes.embed(note("east", "e"), along("new", 1, 0));
      await notes.embed(note("north", "n"), along("new", 0, 1));
      await notes.embed(note("stale", "before"), along("new", 1, 0));
      await notes.put(note("stale", "after"));
      await notes.embed(note("stale", "before"), along("new", 1, 0));

      expect(await notes.nearest(["ours"], along("new", 0.6, 0.8), 5)).toEqual([
        { note: note("north", "n"), similarity: expect.closeTo(0.8) },
        { note: note("east", "e"), similarity: expect.closeTo(0.6) },
      ]);
      expect(keys(await notes.unembedded("new", 9))).toEqual(["stale"]);
      expect(await notes.unembedded("another", 9)).toHaveLength(4);
      expect(await notes.nearest(["ours"], along("another", 1, 0), 5)).toEqual([]);
    });
  });
}

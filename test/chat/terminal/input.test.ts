import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { ask } from "../../../commands/ask.ts";
import { stop } from "../../../commands/stop.ts";
import { complete } from "../../../src/chat/terminal/input/complete.ts";
import { addToHistory, HISTORY_SIZE, readHistory } from "../../../src/chat/terminal/input/history.ts";
import { PasteSplitter } from "../../../src/chat/terminal/input/paste.ts";

function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "threadwright-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe("pastes", () => {
  it("are told from keys wherever the input is cut", () => {
    const text = fc
      .array(fc.constantFrom("a", "\r", "\t", "\u001b", "\u001b[A", "\u001b[20"))
      .map((all) => all.join(""));
    const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
    const property = fc.property(fc.array(fc.tuple(text, text)), sizes, (pairs, cuts) => {
      let rest = pairs.map(([keys, paste]) => `${keys}\u001b[200~${paste}\u001b[201~`).join("");
      const splitter = new PasteSplitter();
      let seen = "";
      for (let count = 0; rest; count++) {
        const size = cuts[count % cuts.length];
        for (const { text, pasted } of splitter.split(rest.slice(0, size))) seen += pasted ? `<${text}>` : text;
        rest = rest.slice(size);
      }
      expect(seen).toBe(pairs.map(([keys, paste]) => `${keys}<${paste}>`).join(""));
    });
    fc.assert(property, { seed: 17, numRuns: 200 });
  });

  it("give way to Ctrl-C when their end is lost", () => {
    const splitter = new PasteSplitter();
    expect(splitter.split("\u001b[200~half")).toEqual([]);
    expect(splitter.split("\u0003")).toEqual([{ text: "\u0003", pasted: false }]);
  });
});

describe("Tab", () => {
  it("completes a command, with a space when it takes words, and nothing in a question", () => {
    expect(complete("/a", [stop, ask])).toEqual([["/ask ", "/attach "], "/a"]);
    expect(complete("/agent ST", [stop, ask])).toEqual([["/agent stop"], "/agent ST"]);
    for (const line of ["st", "/ask st", "/zzz"]) expect(complete(line, [stop, ask])[0]).toEqual([]);
  });

  it("completes a path after /attach", () => {
    const folder = emptyFolder();
    mkdirSync(join(folder, "my docs"));
    for (const name of ["my.txt", ".env"]) writeFileSync(join(folder, name), "");
    expect(complete(`/attach ${folder}/`, [])).toEqual([["my docs/", "my.txt"], ""]);
    expect(complete(`/attach ${folder}/my d`, [])).toEqual([["my docs/"], "my d"]);
    expect(complete(`/attach ${folder}/.`, [])[0]).toEqual([".env"]);
    expect(complete(`/attach ${folder}/gone/`, [])[0]).toEqual([]);
  });
});

describe("the history", () => {
  it("keeps the latest entries once each, with what another terminal wrote", () => {
    const file = join(emptyFolder(), "new", "history");
    addToHistory(file, "first");
    expect(readHistory(file)).toEqual(["first"]);
    writeFileSync(file, Array.from({ length: HISTORY_SIZE }, (_, index) => index).join("\n"));
    for (const entry of ["new", "1"]) addToHistory(file, entry);
    expect(readHistory(file).slice(0, 4)).toEqual(["1", "new", "0", "2"]);
    expect(readHistory(file)).toHaveLength(HISTORY_SIZE);
  });
});

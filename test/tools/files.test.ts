import { posix } from "node:path";
import { afterAll, beforeEach, expect, it } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import type { ToolContext } from "../../src/core/ports/tool.ts";
import type { Workspace } from "../../src/core/ports/workspace.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { fileTools } from "../../src/tools/files.ts";
import { pdf } from "../documents/samples.ts";

const files = new Map<string, Uint8Array>();
const workspace = {
  read: async (_, path) => files.get(posix.normalize(path)) ?? Promise.reject(new UserError(`There is no ${path}.`)),
  async write(_, path, bytes) {
    files.set(path, bytes);
    return { path, size: bytes.length, modified: 0 };
  },
  list: async () => [...files].map(([path, bytes]) => ({ path, size: bytes.length, modified: 0 })),
} as Workspace;
const isolate = createIsolate();
const [read, write] = fileTools(
  workspace,
  isolate,
  { get: async () => "The barrage opened in 1966." } as never,
  {} as never,
);
const state = { id: "t", sources: [{ number: 3, address: "saved.html" }] };
const context = { state, signal: new AbortController().signal } as ToolContext;
beforeEach(() => files.clear());
afterAll(() => isolate.close());

it("reads back exactly what was written, HTML included", async () => {
  const content = "<p>Café, 5 €</p>\n";
  expect((await write.run({ path: "index.html", content }, context)).text).toBe("Saved index.html (20 bytes).");
  expect(await read.run({ path: "index.html" }, context)).toEqual({ text: content, output: content });
});

it("starts an attachment with its source number, and hands on the bare text", async () => {
  files.set("saved.html", Buffer.from("<p>Twice a day.</p>"));
  const result = await read.run({ path: "./saved.html" }, context);
  expect(result).toEqual({ text: "[3] saved.html\nTwice a day.", output: "Twice a day." });
});

it("finds passages in a PDF, and says which page each is on", async () => {
  files.set("tides.pdf", pdf(["The harbour is old.", "Boats come in.", "The spring range is 11 metres."]));
  const { text } = await read.run({ path: "tides.pdf", find: "spring range" }, { ...context, maxTokens: 500 });
  expect(text).toMatch(/^\[Page 3\]\nThe spring range is 11 metres\.\n/);
});

it("finds an attachment, and no other file, behind a made-up folder", async () => {
  files.set("saved.html", Buffer.from("<p>Twice a day.</p>")).set("notes.txt", Buffer.from("Mine."));
  expect((await read.run({ path: "/home/user/saved.html" }, context)).text).toBe("[3] saved.html\nTwice a day.");
  for (const path of ["/home/user/notes.txt", "/workspace/old/saved.html"])
    await expect(read.run({ path }, context)).rejects.toThrow("Files here:");
});

it("says that a file is empty", async () => {
  files.set("a.txt", new Uint8Array());
  expect(await read.run({ path: "a.txt" }, context)).toEqual({ text: "(The file is empty.)", output: "" });
});

it("lists what is there when a file is missing", async () => {
  files.set("sales.csv", new Uint8Array()).set("out/a.txt", new Uint8Array());
  await expect(read.run({ path: "sale.csv" }, context)).rejects.toThrow("Files here: sales.csv, out/a.txt.");
});

const sources = [{ number: 1, address: "https://example.org/b", title: "Barrage", keys: ["k"] }];
const citing = {
  ...context,
  state: { id: "t", sources, links: new Map([["https://example.org/b", "outside"]]) },
} as ToolContext;
async function written(path: string, content: string) {
  const { text: told } = await write.run({ path, content }, citing);
  return { told, saved: Buffer.from(files.get(path) ?? []).toString() };
}

it("checks the citations of a prose file, and tells the model what it marked", async () => {
  const { told, saved } = await written("report.md", "The barrage opened in 1971 [1]. It is blue [4].\n");
  expect(saved).toBe(
    "The barrage opened in 1971 [1] (⚠️ not found in the source). It is blue [4] (⚠️ unverified).\n\n**Sources**\n- [1] Barrage <https://example.org/b>\n",
  );
  expect(told).toMatch(/lacks 1971.*\n.*\[4\] is not a source/);
});

it("doubles nothing when a file is written again, and drops the mark of a corrected claim", async () => {
  const { saved } = await written("report.txt", "The barrage opened in 1971 [1].\n");
  expect((await written("report.txt", saved)).saved).toBe(saved);
  const corrected = await written("report.txt", `${saved.replace("1971", "1966")}\nThat is all.\n`);
  expect(corrected.saved).toBe(
    "The barrage opened in 1966 [1].\n\nThat is all.\n\n**Sources**\n- [1] Barrage <https://example.org/b>\n",
  );
});

it.each([
  ["a.py", "# It opened in 1971 [1].\nx = [4]"],
  ["a.json", '{"note": "It opened in 1971 [1]."}'],
  ["a.txt", '{"note": "It opened in 1971 [1]."}'],
  ["a.csv", "note\nIt opened in 1971 [1].\n"],
  ["requirements.txt", "# see the notes at https://example.org/x\nnumpy\n"],
  ["links.txt", "https://example.org/x\nhttps://example.org/y\n"],
])("keeps %s byte for byte", async (path, content) => {
  expect((await written(path, content)).saved).toBe(content);
});

import { createCanvas } from "@napi-rs/canvas";
import { afterAll, expect, it } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { documentMaker } from "../../src/reports/index.ts";
import { writeDocumentTool } from "../../src/reports/tool.ts";
import { createWorkspace } from "../../src/sandbox/workspace.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { fileTools } from "../../src/tools/files.ts";
import { emptyFolder } from "../store/folder.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const records = { get: async () => "The barrage opened in 1966." } as never;
const sources = [{ number: 1, address: "offer.pdf", title: "offer.pdf", keys: ["k"] }];
const context = { state: { id: "t", sources, links: new Map() }, signal: new AbortController().signal } as never;

function thread() {
  const workspace = createWorkspace(parseSettings({ DATA_DIR: emptyFolder() }));
  const tool = writeDocumentTool(documentMaker(isolate, workspace), workspace, records);
  const [, writeFile] = fileTools(workspace, isolate, records, tool);
  return {
    workspace,
    write: (path: string, markdown: string) => tool.run({ path, markdown }, context),
    writeFile: (path: string, content: string) => writeFile.run({ path, content }, context),
    saved: async (path: string) => Buffer.from(await workspace.read("t", path)).toString(),
  };
}

it("checks the citations, shows its marks and the sources, and posts the file", async () => {
  const { write, saved } = thread();
  const result = await write(
    "a.html",
    "```markdown\nThe barrage opened in 1966 [1].\n\nThe barrage opened in 1971 [1].",
  );
  expect(result.text).toMatch(/^Posted a\.html\.\nCode checked it.*1971/s);
  expect(result.events).toMatchObject([{ type: "files", files: [{ path: "a.html" }] }]);
  expect(await saved("a.html")).toMatch(
    /1966 <a[^>]*>\[1\]<\/a>\.<\/p>.*1971.*<mark>\(⚠️ not found.*id="source-1".*offer\.pdf/s,
  );
});

it("takes pictures from the workspace only, and says which it left out", async () => {
  const { workspace, write, saved } = thread();
  const png = createCanvas(9, 9).toBuffer("image/png");
  await workspace.write("t", "own.png", png);
  await workspace.write("other", "theirs.png", png);
  const { text } = await write(
    "a.html",
    "![](own.png) ![](../other/theirs.png) ![](http://127.0.0.1:1/x.png) ![](gone.png)",
  );
  expect(text).toMatch(
    /theirs\.png is left out.*outside.*\n.*x\.png is left out.*only from the workspace.*\n.*gone\.png is left/,
  );
  expect((await saved("a.html")).match(/<img|Missing picture/g)).toEqual([
    "<img",
    "Missing picture",
    "Missing picture",
  ]);
});

it.each([
  ["a.txt", "Hello", /End the name in \.docx.*write_file/],
  ["a.pdf", " ", /is empty/],
  ["a.pdf", "word ".repeat(60_001), /300,000 characters/],
  ["a.html", "<!DOCTYPE html><p>Hello", /That is HTML/],
  ["./offer.pdf", "Hello", /would be lost/],
])("refuses %s, and says why", (path, markdown, reason) =>
  expect(thread().write(path, markdown)).rejects.toThrow(reason),
);

it("makes a real file for write_file too, which points here for the formats that neither can make", async () => {
  const { writeFile, saved } = thread();
  await writeFile("report.PDF", "# Hello");
  expect(await saved("report.PDF")).toMatch(/^%PDF/);
  await expect(writeFile("report.doc", "Hello")).rejects.toThrow(/write_document/);
});

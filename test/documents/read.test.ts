import { gzipSync } from "node:zlib";
import { afterAll, expect, it } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { MAX_FILE_BYTES } from "../../src/core/ports/workspace.ts";
import { readDocument } from "../../src/documents/read.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { docx, pdf, xlsx, zip } from "./samples.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const read = (name: string, bytes: Uint8Array, more = {}) =>
  readDocument(isolate, { name, bytes, ...more }, new AbortController().signal);
const page = (html: string | Buffer, mediaType = "text/html") =>
  read("page", Buffer.from(html), { mediaType, url: "https://example.org/a/b" });

const CSV = 'Ventes 2024\nVille;Montant\nBesançon;"1.234,50 €"\n';
const fromWindows = `\uFEFF${CSV.replaceAll("\n", "\r\n")}`;

it.each([
  ["UTF-8", Buffer.from(CSV)],
  ["a byte-order mark and CRLF", Buffer.from(fromWindows)],
  ["UTF-16", Buffer.from(fromWindows, "utf16le")],
  ["big-endian UTF-16", Buffer.from(fromWindows, "utf16le").swap16()],
])("keeps a CSV file's title row, semicolons and decimal commas when it is saved with %s", async (_, bytes) => {
  expect(await read("sales.csv", bytes)).toEqual({ title: "sales.csv", text: CSV });
});

it("reads a page's main text with absolute links, and leaves out menus and scripts", async () => {
  const { title, text } = await page(`<html><head><title>Tides</title></head><body><nav><a href="/">Home</a></nav>
    <article><h1>Tides</h1><p>Published March 3, 2024</p><p>${"The tide turns twice a day. ".repeat(50)}</p>
    <p>See <a href="../moon_(x)" title="Moon">high_water</a>.</p><pre><code>a\\.b</code></pre></article>
    <script>track()</script></body></html>`);
  expect(title).toBe("Tides");
  for (const kept of ["Published: 2024-03-03\n", "See [high_water](https://example.org/moon_(x)).", "a\\.b"])
    expect(text).toContain(kept);
  expect(text).not.toMatch(/Home|track/);
});

it("keeps an opening paragraph that holds a date, and does not take that for the page's own", async () => {
  const opening = "The Orlan barrage (opened 2 May 1988) is a dam on the Wend.";
  const { text } = await page(`<title>Orlan</title><article><h1>Orlan</h1><p>${opening}</p></article>`);
  expect(text).toBe(opening);
});

it("keeps values in their columns when a table has merged cells", async () => {
  const { text } = await page(`<table><tr><th colspan="2">Port</th><th>Range</th></tr>
    <tr><td rowspan="2">France</td><td>Brest</td><td>7</td></tr><tr><td>Nice</td><td>0.4</td></tr></table>`);
  expect(text).toContain("| France | Brest | 7 |\n|  | Nice | 0.4 |");
});

it("reads a bare fragment in the encoding that its header or its meta tag declares", async () => {
  const fragment = (head: string) => Buffer.from(`${head}<p>caf\xE9 \x805</p>`, "latin1");
  expect((await page(fragment(""), "text/html; charset=iso-8859-1")).text).toBe("café €5");
  expect((await page(fragment('<meta charset="windows-1252">'))).text).toBe("café €5");
});

it("reads a PDF whatever its name, and points out a page without text", async () => {
  const { text } = await read("download", pdf(["High water", "", "Low water"]));
  expect(text).toBe("High water\n\n(Page 2 has no text. It may be a scan.)\n\nLow water");
});

it("reads the paragraphs and tables of a Word file", async () => {
  const p = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
  const row = (...cells: string[]) => `<w:tr>${cells.map((cell) => `<w:tc>${p(cell)}</w:tc>`).join("")}</w:tr>`;
  const { text } = await read("a.docx", docx(`${p("Résumé")}<w:tbl>${row("a", "b")}${row("1", "2")}</w:tbl>`));
  expect(text).toBe("Résumé\n\n| a | b |\n| --- | --- |\n| 1 | 2 |");
});

it("reads every sheet of a workbook, with dates as dates and formulas as their results", async () => {
  const bytes = xlsx({
    Sales: [['t="str"><v>Zürich, CH</v>', 's="1"><v>45323</v>', 's="1"><v>45323.5</v>']],
    Totals: [["><f>0.1+0.2</f><v>0.30000000000000004</v>"]],
  });
  expect((await read("a.xlsx", bytes)).text).toBe(
    '## Sheet: Sales\n"Zürich, CH",2024-02-01,2024-02-01 12:00:00\n\n## Sheet: Totals\n0.3',
  );
});

it("honours a charset that a page declares late, or that XML declares, but not one that a text only mentions", async () => {
  const late = `<style>${"a{color:red}".repeat(900)}</style><meta charset="koi8-r"><p>\xCD\xC9\xD2</p>`;
  expect((await page(Buffer.from(late, "latin1"))).text).toBe("мир");
  const xml = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>';
  expect((await read("a.xml", Buffer.from(xml, "latin1"))).text).toBe(xml);
  const notes = 'Write <meta charset="koi8-r"> for мир, or it shows as \uFFFD.';
  expect((await read("notes.md", Buffer.from(notes))).text).toBe(notes);
});

const oldOffice = (stream: string) =>
  Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from(stream, "utf16le")]);
const hash = `<${"ab".repeat(32)}>`;

it.each([
  ["an oversized file", new Uint8Array(MAX_FILE_BYTES + 1), "limit of 25 MB"],
  ["an archive bomb", zip({ "word/document.xml": " ".repeat(101 * 2 ** 20) }), "unpacks to more than"],
  ["another kind of archive", zip({ "a.txt": "a" }), "zip archive"],
  ["half a workbook", xlsx({ A: [] }).slice(0, 200), "damaged or incomplete"],
  ["an old Office file", oldOffice("WordDocument"), "old Office file"],
  ["an Office file with a password", oldOffice("EncryptedPackage"), "with a password"],
  ["an Outlook message", oldOffice("__substg1.0_0037001F"), "Save it as eml"],
  ["an OpenDocument file", zip({ "META-INF/manifest.xml": "", "content.xml": "" }), "OpenDocument.*Save it as docx"],
  ["rich text", Buffer.from("{\\rtf1\\ansi caf\\'e9}"), "Rich Text.*Save it as docx"],
  ["a compressed file", gzipSync("a,b"), "Unpack it"],
  ["a recording", Buffer.from("OggS\0\x02"), "transcript"],
  ["UTF-16 without its mark", Buffer.from("city", "utf16le"), "without a byte-order mark"],
  ["text with a NUL byte", Buffer.from("city\nBrest\0"), "line 2 has a NUL byte"],
  ["a scan", pdf([""]), "probably a scan"],
  [
    "an encrypted PDF",
    pdf(["a"], { trailer: `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${hash}/U${hash}>>` }),
    "encrypted",
  ],
  ["half a PDF", pdf(["a"]).subarray(0, 30), "damaged or incomplete"],
  ["a picture", Buffer.from("89504e470d0a1a0a0000000d", "hex"), "not text"],
  ["text in an undeclared encoding", Buffer.from("city\nBesançon", "latin1"), "Line 2 is not UTF-8"],
])("refuses %s, and names the file and the cause", async (_, bytes, cause) => {
  const error = await read("upload", bytes).catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(new RegExp(`^upload cannot be read.*${cause}`));
});

import { createCanvas } from "@napi-rs/canvas";
import fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { run as read } from "../../src/documents/formats/job.ts";
import { type Format, run } from "../../src/reports/job.ts";

const REPORT = `# Vendors

Alder is **cheapest** [1], and Birch is fastest [2] (⚠️ not found in the source). See [the prices](https://alder.example/p).

## Prices

| Vendor | Price | Share | Renewal | Code |
|---|---|---|---|---|
| Alder | €1,200.50 [1] | 15% | 2027-03-04 | 00123 |
| =SUM(A1) | (€50.00) | 7.5% | 03/04/2027 | 7 |

1. Try it
   - Привет

\`\`\`
if (a < b) run();
\`\`\`

![Sales](sales.png)

**Sources**
- [1] Alder <https://alder.example/>
- [2] \`offer.pdf\``;
const pictures = new Map([["sales.png", { bytes: createCanvas(40, 20).toBuffer("image/png"), type: "png" as const }]]);
const make = (format: Format, markdown = REPORT) => run({ format, markdown, name: "file", pictures });
const textOf = async (format: Format, markdown?: string) =>
  read({ name: `file.${format}`, bytes: await make(format, markdown) });
const latin1 = async (format: Format, markdown?: string) =>
  Buffer.from(await make(format, markdown)).toString("latin1");
async function partsOf(format: Format, markdown?: string) {
  return Object.fromEntries(
    Object.entries(unzipSync(await make(format, markdown))).map(([name, part]) => [name, strFromU8(part)]),
  );
}

it.each(["pdf", "docx"] as const)("a %s file has all of the text, with the check's marks", async (format) => {
  const text = (await textOf(format)).text.replace(/\s+/g, " ");
  for (const part of ["Vendors", "cheapest", "not found in the source", "€1,200.50", "Привет", "run();", "offer.pdf"])
    expect(text).toContain(part);
});

describe("a PDF", () => {
  it("links its citations to its sources, and holds its links and pictures", async () => {
    const pdf = await latin1("pdf");
    for (const part of ["/D (source-2)", "(source-2) [", "/URI (https://alder.example/p)", "/Subtype /Image"])
      expect(pdf).toContain(part);
  });

  it("repeats a table's header on each page, numbers the pages, and keeps every word within the margins", async () => {
    const rows = Array.from({ length: 45 }, (_, at) => `| row${at} | ${at ? "a few words" : "x".repeat(300)} |`);
    const { getDocumentProxy } = await import("unpdf");
    const pdf = await getDocumentProxy(
      new Uint8Array(await make("pdf", `| Name | Remark |\n|-|-|\n${rows.join("\n")}`)),
    );
    const pages = await Promise.all(
      [1, 2].map(async (page) => (await (await pdf.getPage(page)).getTextContent()).items),
    );
    const [first, second] = pages.map((items) =>
      items
        .map(({ str }) => str)
        .join(" ")
        .replace(/\s+/g, " "),
    );
    expect(first).toMatch(/^Name Remark row0 .* 1 \/ 2$/);
    expect(second).toMatch(/^Name Remark .* row44 a few words 2 \/ 2$/);
    expect(Math.max(...pages.flat().map(({ transform, width }) => transform[4] + width))).toBeLessThan(595 - 61);
  });

  it.each(["東京の天気", "नमस्ते", "مرحبا", "שלום"])("is refused for %s, which a docx file shows", async (words) => {
    await expect(make("pdf", `Hello ${words}`)).rejects.toThrow(/font cannot draw.*\.docx/);
    expect((await textOf("docx", `Hello ${words}`)).text).toContain(words);
  });

  it("keeps the meaning of a tick, and drops an emoji that only decorates", async () => {
    expect((await textOf("pdf", "Done ✅ 🦩")).text).toMatch(/^Done ✓\s/);
  });

  it("is refused for a table that no page can hold", async () => {
    await expect(make("pdf", `${"|a".repeat(17)}|\n${"|-".repeat(17)}|`)).rejects.toThrow(/17 columns.*\.xlsx/);
  });
});

it("a docx file has real headings, lists, a repeating header, page numbers, and a bookmark for each source", async () => {
  const parts = await partsOf("docx");
  const body = parts["word/document.xml"];
  for (const part of ['"Heading1"', "<w:numPr>", "<w:tblHeader/>", 'w:anchor="source_2"', "<w:drawing>"])
    expect(body).toContain(part);
  expect(body.match(/w:name="source_\d" w:id="\d"/g)).toEqual([1, 2].map((n) => `w:name="source_${n}" w:id="${n}"`));
  expect(parts["word/footer1.xml"]).toContain("PAGE");
});

describe("a workbook", () => {
  it("stores numbers and dates as such under a frozen header, and everything else as text", async () => {
    const sheet = (await partsOf("xlsx"))["xl/worksheets/sheet1.xml"];
    const numbers = [...sheet.matchAll(/<c r="(\w+)" s="\d+"><v>(.*?)</g)].map(([, cell, value]) => `${cell}=${value}`);
    expect(numbers).toEqual(["B2=1200.5", "C2=0.15", "D2=46450", "B3=-50", "C3=0.075", "E3=7"]);
    expect(sheet).toContain('state="frozen"');
    expect(sheet).not.toContain("<f>");
    const { text } = await textOf("xlsx");
    expect(text).toMatch(/Sheet: Prices\n.*,Sources\nAlder,.*,00123,Price \[1\]\n=SUM\(A1\),.*,03\/04\/2027/);
    expect(text).toMatch(/Sheet: Notes.*not found in the source.*\[1\] Alder/s);
  });

  it("has a sheet for each table, under a name that Excel takes", async () => {
    const table = "| a |\n|-|\n| 1,5 |";
    const { text } = await textOf("xlsx", `## Q1/Q2\n${table}\n\n## Q1/Q2\n${table}\n\n## History\n${table}`);
    expect(text.match(/(?<=Sheet: ).*/g)).toEqual(["Q1 Q2", "Q1 Q2 2", "History 2"]);
    expect(text).toContain("a\n1.5");
  });

  it("is refused without a table", () => expect(make("xlsx", "a,b\n1,2")).rejects.toThrow(/needs a Markdown table/));
});

describe("a web page", () => {
  it("holds its pictures, and links its citations", async () => {
    const html = await latin1("html");
    for (const part of ['src="data:image/png;base64,', 'href="#source-2"', 'id="source-2"', "<mark>", "<thead>"])
      expect(html).toContain(part);
  });

  it("runs nothing and fetches nothing, whatever the text holds", async () => {
    const html = await latin1("html", "<script>x()</script> [a](javascript:x()) ![b](https://a.example/b.png)");
    expect(html).toContain("&#60;script&#62;");
    expect(html).not.toMatch(/<script|javascript:|<img/);
  });

  it("does not take a footnote in a quotation for a citation", async () => {
    const html = await latin1("html", "> It is old.\\[1\\] [2]\n\n- [1] One\n- [2] Two");
    expect(html.match(/href="#source-\d/g)).toEqual(['href="#source-2']);
  });
});

it.each(["pdf", "docx", "xlsx", "html"] as const)("any Markdown makes a %s file", async (format) => {
  const marks =
    "word ¦**¦*¦`¦\n```\n¦\n> ¦\n- ¦\n  - ¦\n1. ¦- [x] ¦\n# ¦\n\n¦|¦\n\n|a|b|\n|-|-|\n¦[1]¦\n\n- [1] ¦![a](b.png)¦[¦](¦<br>¦&#1;¦\0¦\ud83d¦\t¦\n---\n¦\\";
  const pieces = fc.array(fc.constantFrom(...marks.split("¦")), { maxLength: 25, size: "max" });
  await fc.assert(
    fc.asyncProperty(pieces, async (parts) => {
      const file = await latin1(format, `| a |\n|-|\n| 1 |\n\n${parts.join("")}`);
      expect(file).toMatch({ pdf: /^%PDF.*%%EOF\n$/s, docx: /^PK/, xlsx: /^PK/, html: /<\/html>\n$/ }[format]);
    }),
    { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 12) },
  );
});

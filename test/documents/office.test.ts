import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { textOf } from "./reader.ts";
import { docx, pptx, xlsx } from "./samples.ts";

describe("a workbook", () => {
  const cell = async (value: number, format: string, settings = "") =>
    (await textOf("a.xlsx", xlsx({ A: [[`s="2"><v>${value}</v>`]] }, { format, settings }))).split("\n")[1];
  const label = (text: string) => `t="inlineStr"><is><t>${text}</t></is>`;

  it.each([
    [0.0725, "0%", "7.25%"],
    [-1234.567, '"£"#,##0;[Red]("£"#,##0)', "-£1234.567"],
    [1234.5, "#,##0.00\\ [$€-407]", "1234.5 €"],
    [5.125, '"Rs."0.00', "Rs.5.125"],
    [0, '_("$"* #,##0_);_("$"* (#,##0);_("$"* "-"_)', "0"],
    [1234567, '#,##0,"K"', "1234567"],
    [-5, '0.00 "CR";0.00 "DR"', "-5 DR"],
    [12.345, '0.0 "kg/m3"', "12.345 kg/m3"],
    [501, "00000", "00501"],
    [5551234567, "(000) 000-0000", "(555) 123-4567"],
    [2.25, "[h]:mm", "54:00"],
    [90 / 86400, "mm:ss", "00:01:30"],
    [0.75, "h:mm AM/PM", "18:00:00"],
    [45323, "[$-F800]dddd, mmmm dd, yyyy", "2024-02-01"],
  ])("gives %d in the format %s as %s", async (value, format, text) => {
    expect(await cell(value, format)).toBe(text);
  });

  it("counts dates from 1904 where the workbook does", async () => {
    expect(await cell(43861, "d/m/yy", 'date1904="1"')).toBe("2024-02-01");
  });

  it("never rounds a number or loses its sign, whatever its format", async () => {
    const formats = fc.constantFrom("0", "#,##0.0", '"$"#,##0;("$"#,##0)', "0;[Red]0", '0.0 "kg"', "# ?/?", "0.0E+00");
    const check = fc.asyncProperty(fc.integer(), formats, async (thousandths, format) => {
      expect(Number((await cell(thousandths / 1000, format)).replace(/\$| kg/, ""))).toBe(thousandths / 1000);
    });
    await fc.assert(check, { seed: 1 });
  });

  it("repeats a label down its merged rows but not an amount, and says which sheets are hidden", async () => {
    const after = '<mergeCells><mergeCell ref="A1:A2"/><mergeCell ref="C1:C2"/></mergeCells>';
    const rows = [
      [label("North"), label("cod"), "><v>40</v>"],
      [">", label("hake"), ">"],
    ];
    expect(await textOf("a.xlsx", xlsx({ Catch: rows }, { after, hidden: "Catch" }))).toBe(
      "## Sheet: Catch (hidden)\nNorth,cod,40\nNorth,hake",
    );
  });

  it("shows errors, and formulas that have no saved result", async () => {
    expect(
      await textOf("a.xlsx", xlsx({ A: [['t="e"><v>#DIV/0!</v>', "><f>A1*2</f><v></v>", 't="b"><v>1</v>']] })),
    ).toMatch(/\n#DIV\/0!,=A1\*2,TRUE\n.*no saved result/);
  });

  it("keeps the address behind a cell and the words of a text box, and says that a chart is not read", async () => {
    const parts = {
      "xl/worksheets/_rels/s0.xml.rels":
        '<Relationships><Relationship Id="l" Type="a/hyperlink" Target="https://example.org/r"/><Relationship Id="d" Type="a/drawing" Target="../d.xml"/></Relationships>',
      "xl/d.xml":
        "<xdr:wsDr><xdr:txBody><a:p><a:r><a:t>In thousands</a:t></a:r></a:p></xdr:txBody><c:chart/></xdr:wsDr>",
    };
    const after = '<hyperlinks><hyperlink ref="A1" r:id="l"/></hyperlinks>';
    expect(await textOf("a.xlsx", xlsx({ A: [[label("Report")]] }, { after, parts }))).toBe(
      "## Sheet: A\nReport <https://example.org/r>\n(Text box: In thousands)\n(Its charts and pictures are not read.)",
    );
  });

  it("is read when it is really HTML", async () => {
    expect(
      await textOf(
        "export.xls",
        "<table><tr><th>Port</th><th>Berths</th></tr><tr><td>Brest</td><td>7</td></tr></table>",
      ),
    ).toContain("| Brest | 7 |");
  });
});

describe("a Word file", () => {
  const run = (text: string) => `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
  const p = (...content: string[]) => `<w:p>${content.join("")}</w:p>`;
  const read = (body: string, parts = {}) => textOf("a.docx", docx(body, parts));
  const m = (name: string, ...content: string[]) => `<m:${name}>${content.join("")}</m:${name}>`;
  const part = (name: string, text: string) => m(name, m("r", m("t", text)));

  it.each([
    [m("f", part("num", "a+b"), part("den", "2")), "((a+b)/2)"],
    [m("sSup", part("e", "x"), part("sup", "n+1")), "x^(n+1)"],
    [m("rad", m("deg"), part("e", "y&lt;1")), "sqrt(y<1)"],
    [m("nary", m("naryPr", '<m:chr m:val="∑"/>'), part("sub", "i=1"), part("sup", "n"), part("e", "i")), "∑_(i=1)^n i"],
  ])("has its equation written on one line: %#", async (equation, text) => {
    expect(await read(p(m("oMathPara", m("oMath", equation))))).toBe(text);
  });

  it("keeps its first heading, its fields, its footnotes and its header", async () => {
    const body =
      p('<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>', run("Moorings")) +
      p(
        run("Table "),
        `<w:fldSimple w:instr="SEQ Table">${run("4")}</w:fldSimple>`,
        '<w:r><w:footnoteReference w:id="7"/></w:r>',
      );
    const parts = { footnotes: `<w:footnote w:id="7">${p(run("In summer."))}</w:footnote>`, header: p(run("Draft")) };
    expect(await read(body, parts)).toBe(
      "# Moorings\n\nTable 4[^1]\n\nFootnotes:\n\n1. In summer.\n\nHeaders and footers:\nDraft",
    );
  });

  it("reads as if its tracked changes were accepted, says so, and lists its comments", async () => {
    const body = p(
      '<w:del w:id="1"><w:r><w:delText>30</w:delText></w:r></w:del>',
      `<w:commentRangeStart w:id="0"/><w:ins w:id="2">${run("60")}</w:ins>${run(" days")}<w:commentRangeEnd w:id="0"/>`,
    );
    expect(
      await read(body, { comments: `<w:comment w:id="0" w:author="Ben">${p(run("Too long?"))}</w:comment>` }),
    ).toMatch(/^60 days\n\nComment by Ben on "60 days": Too long\?\n\n.*tracked changes/);
  });

  it("numbers its clauses as Word shows them, across the paragraphs between", async () => {
    const level = (at: number, style: string, text: string) =>
      `<w:lvl w:ilvl="${at}"><w:start w:val="1"/><w:numFmt w:val="${style}"/><w:lvlText w:val="${text}"/></w:lvl>`;
    const levels = level(0, "decimal", "%1.") + level(1, "decimal", "%1.%2") + level(2, "lowerRoman", "(%3)");
    const numbering = `<w:abstractNum w:abstractNumId="5">${levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="5"/></w:num>`;
    const clause = (at: number) =>
      p(`<w:pPr><w:numPr><w:ilvl w:val="${at}"/><w:numId w:val="1"/></w:numPr></w:pPr>`, run("x"));
    const text = await read([0, 1].map(clause).join("") + p(run("Aside")) + [0, 1, 2, 2].map(clause).join(""), {
      numbering,
    });
    expect(text.split("\n\n")).toEqual(["1. x", "1.1 x", "Aside", "2. x", "2.1 x", "(i) x", "(ii) x"]);
  });
});

describe("a presentation", () => {
  const words = (text: string) => `<a:p><a:r><a:t>${text}</a:t></a:r></a:p>`;
  const shape = (text: string, role = "body") =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${role}"/></p:nvPr></p:nvSpPr><p:txBody>${words(text)}</p:txBody></p:sp>`;
  const row = (...cells: string[]) => `<a:tr>${cells.map((cell) => `<a:tc>${words(cell)}</a:tc>`).join("")}</a:tr>`;

  it("gives its slides in the order shown, with tables and notes, and without slide numbers", async () => {
    const deck = pptx([
      { shapes: shape("R&amp;D", "title") + shape("Zürich") + shape("1", "sldNum"), notes: shape("Go slowly") },
      { shapes: `<a:tbl>${row("City", "Sales")}${row("Lyon", "8|0")}</a:tbl>`, attributes: 'show="0"' },
    ]);
    expect(await textOf("a.pptx", deck)).toBe(
      "## Slide 1: R&D\n\nZürich\n\nSpeaker's notes: Go slowly\n\n## Slide 2 (hidden)\n\n| City | Sales |\n| --- | --- |\n| Lyon | 8\\|0 |",
    );
  });

  it("says so when it has only pictures", async () => {
    await expect(textOf("a.pptx", pptx([{ shapes: "<p:pic/>" }]))).rejects.toThrow("pictures but no text");
  });
});

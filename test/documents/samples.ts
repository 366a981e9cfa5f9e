// The smallest files that each format allows.
import { strToU8, zipSync } from "fflate";

export function zip(files: Record<string, string>) {
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
}

export function docx(body: string) {
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  return zip({ "word/document.xml": `<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>` });
}

/** Each sheet is rows of cells, written from the attributes on: `s="1"><v>45323</v>`. Style 1 is a date. */
export function xlsx(sheets: Record<string, string[][]>) {
  const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const relation = (id: string, type: string) =>
    `<Relationship Id="${id}" Type="${office}/${type}" Target="${type === "styles" ? "" : "worksheets/"}${id}.xml"/>`;
  const row = (cells: string[], y: number) =>
    `<row r="${y + 1}">${cells.map((cell, x) => `<c r="${"ABCDE"[x]}${y + 1}" ${cell}</c>`).join("")}</row>`;
  const names = Object.keys(sheets);
  return zip({
    "xl/workbook.xml": `<workbook xmlns:r="${office}"><sheets>${names.map((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${relation("styles", "styles")}${names.map((_, at) => relation(`s${at}`, "worksheet")).join("")}</Relationships>`,
    "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/worksheets/s${at}.xml`,
        `<worksheet><sheetData>${rows.map(row).join("")}</sheetData></worksheet>`,
      ]),
    ),
  });
}

/** One line of text a page. PDF.js rebuilds the missing cross-reference table. */
export function pdf(pages: string[], trailer = "") {
  const font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${3 + at * 2} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((text, at) => {
      const content = `BT /F 12 Tf 50 700 Td (${text}) Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${font}/Contents ${4 + at * 2} 0 R>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF`);
}

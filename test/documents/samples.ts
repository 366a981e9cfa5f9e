// The smallest files that each format allows.
import { strToU8, zipSync } from "fflate";

export function zip(files: Record<string, string>) {
  return zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));
}

const OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006";

/** `parts` has the content of further parts by their kind, such as `header` or `footnotes`. */
export function docx(body: string, parts: Record<string, string> = {}) {
  const part = (root: string, content: string) =>
    `<w:${root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="${OFFICE}/math">${content}</w:${root}>`;
  const kinds = Object.keys(parts);
  const relations = kinds.map(
    (kind) => `<Relationship Id="${kind}" Type="${OFFICE}/relationships/${kind}" Target="${kind}.xml"/>`,
  );
  return zip({
    "word/document.xml": part("document", `<w:body>${body}</w:body>`),
    "word/_rels/document.xml.rels": `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${relations.join("")}</Relationships>`,
    ...Object.fromEntries(kinds.map((kind) => [`word/${kind}.xml`, part(kind, parts[kind])])),
  });
}

/** Each sheet is rows of cells, written from the attributes on: `s="1"><v>45323</v>`. Style 1 is a date, and style 2 has `format`. */
export function xlsx(
  sheets: Record<string, string[][]>,
  { format = "General", after = "", settings = "", hidden = "", parts = {} } = {},
) {
  const office = `${OFFICE}/relationships`;
  const relation = (id: string, type: string) =>
    `<Relationship Id="${id}" Type="${office}/${type}" Target="${type === "styles" ? "" : "worksheets/"}${id}.xml"/>`;
  const row = (cells: string[], y: number) =>
    `<row r="${y + 1}">${cells.map((cell, x) => `<c r="${"ABCDE"[x]}${y + 1}" ${cell}</c>`).join("")}</row>`;
  const names = Object.keys(sheets);
  return zip({
    ...parts,
    "xl/workbook.xml": `<workbook xmlns:r="${office}"><workbookPr ${settings}/><sheets>${names.map((name, at) => `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}" state="${name === hidden ? "hidden" : "visible"}"/>`).join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${relation("styles", "styles")}${names.map((_, at) => relation(`s${at}`, "worksheet")).join("")}</Relationships>`,
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='${format}'/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `xl/worksheets/s${at}.xml`,
        `<worksheet><sheetData>${rows.map(row).join("")}</sheetData>${after}</worksheet>`,
      ]),
    ),
  });
}

/**
 * The lines of a page run down from its top, and one that starts with "/" is drawn as it is written, in the font /F or
 * the Japanese font /J. PDF.js rebuilds the missing cross-reference table.
 */
export function pdf(pages: string[], { trailer = "", annotations = "" } = {}) {
  const japanese = `<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/90ms-RKSJ-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>/FontDescriptor<</FontName/HeiseiMin-W3/Flags 6>>>>]>>`;
  const font = `<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/J${japanese}>>>>`;
  const draw = (line: string, at: number) =>
    `BT ${line.startsWith("/") ? line : `/F 12 Tf 50 ${700 - 14 * at} Td (${line}) Tj`} ET`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${3 + at * 2} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((text, at) => {
      const content = text.split("\n").map(draw).join(" ");
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${font}/Annots[${annotations}]/Contents ${4 + at * 2} 0 R>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF`);
}

/** The slides are listed in the order given, and their parts are numbered the other way. */
export function pptx(slides: { shapes: string; notes?: string; attributes?: string }[]) {
  const relations = (targets: [string, string][]) =>
    `<Relationships>${targets.map(([type, to], at) => `<Relationship Id="r${at}" Type="${OFFICE}/relationships/${type}" Target="${to}"/>`).join("")}</Relationships>`;
  const parts = slides.flatMap(({ shapes, notes, attributes = "" }, at) => {
    const n = slides.length - at;
    return [
      [`ppt/slides/slide${n}.xml`, `<p:sld ${attributes}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`],
      [`ppt/slides/_rels/slide${n}.xml.rels`, relations(notes ? [["notesSlide", `../notesSlides/notes${n}.xml`]] : [])],
      [`ppt/notesSlides/notes${n}.xml`, `<p:notes>${notes}</p:notes>`],
    ];
  });
  return zip({
    "ppt/presentation.xml": `<p:presentation><p:sldIdLst>${slides.map((_, at) => `<p:sldId id="${256 + at}" r:id="r${at}"/>`).join("")}</p:sldIdLst></p:presentation>`,
    "ppt/_rels/presentation.xml.rels": relations(
      slides.map((_, at) => ["slide", `slides/slide${slides.length - at}.xml`]),
    ),
    ...Object.fromEntries(parts),
  });
}

import writeExcelFile, { type CellObject, type Image, type Sheet } from "write-excel-file/node";
import { type Block, everyBlock, type Table, wordsOf } from "../../outline.ts";
import { COLORS, placeholder, type Report } from "../../page.ts";
import { type Span, textOf } from "../../spans.ts";
import { typedColumn } from "./values.ts";

type Page = Sheet<Image["content"]>;

const NO_TABLE =
  "A spreadsheet needs a Markdown table, and this text has none. Write one like this:\n| Name | Price |\n|---|---|\n| Tea | 3.50 |";
/** In characters. */
const WIDTH = { least: 9, most: 50, notes: 100 };
const NAME_CHARS = 31;
const CELL_CHARS = 32_767;
const PICTURE_PIXELS = 700;
const ROW_PIXELS = 20;
const TALLEST_ROW_POINTS = 409;
const MARKED = { backgroundColor: COLORS.highlight, textColor: COLORS.warning };

/** Each table is a sheet that is named after its heading. The rest of the text, and the sources, go on a last sheet. */
export function write(report: Report): Promise<Uint8Array> {
  const blocks = everyBlock(report.blocks);
  if (!blocks.some(({ kind }) => kind === "table")) throw new Error(NO_TABLE);
  // Excel keeps this name for itself.
  const taken = new Set(["history"]);
  const sheets = blocks.flatMap((block, at) => {
    if (block.kind !== "table") return [];
    const heading = blocks.slice(0, at).findLast((other) => other.kind === "heading");
    return { ...tableSheet(block), sheet: sheetName(heading ? wordsOf(heading.spans) : report.title, taken) };
  });
  const rest = blocks.filter(
    ({ kind }, at) => kind !== "table" && !(kind === "heading" && blocks[at + 1]?.kind === "table"),
  );
  const notes = notesSheet(rest, report);
  if (notes.data.length > 0) sheets.push({ ...notes, sheet: sheetName("Notes", taken) });
  return writeExcelFile(sheets, { fontFamily: "Calibri", fontSize: 11 }).toBuffer();
}

function sheetName(wanted: string, taken: Set<string>): string {
  const clean = wanted.replace(/[[\]:*?/\\'\s]+/g, " ").trim() || "Table";
  for (let copy = 1; ; copy++) {
    const suffix = copy > 1 ? ` ${copy}` : "";
    const name = clean.slice(0, NAME_CHARS - suffix.length).replace(/[\ud800-\udbff ]$/, "") + suffix;
    if (taken.has(name.toLowerCase())) continue;
    taken.add(name.toLowerCase());
    return name;
  }
}

/** It is stored as a string, so one that starts with = is never a formula. */
function textCell(value: string, style: Omit<CellObject, "value"> = {}): CellObject {
  if (value.length > CELL_CHARS) throw new Error(`A cell can hold ${CELL_CHARS} characters. Shorten it, or use .docx.`);
  return { value, type: String, wrap: true, alignVertical: "top", align: "left", indent: 1, ...style };
}

/** A cell cannot hold a link in the middle of its text, so the address follows the label. */
function withAddresses(spans: Span[]): Span[] {
  return spans.map((span, at) => {
    const ends = span.href && spans[at + 1]?.href !== span.href && !/^(?:https?:|www\.)|@/.test(span.text);
    return ends ? { ...span, text: `${span.text} (${span.href})` } : span;
  });
}

/** Citations and marks move to a last column, so that a cited number is still a number. */
function tableSheet({ header, rows }: Table): Page {
  const titles = header.map(textOf);
  const columns = titles.map((title, at) => {
    const cells = rows.map((row) => row[at] ?? []);
    const texts = cells.map((cell) => wordsOf(withAddresses(cell)));
    const values = typedColumn(texts);
    const data = cells.map((cell, row): CellObject => {
      const bold = cell.length > 0 && cell.every((span) => span.bold || !wordsOf([span]));
      const style = {
        ...(bold && { fontWeight: "bold" as const }),
        ...(cell.some(({ warning }) => warning) && MARKED),
      };
      const typed = values[row];
      return typed ? { ...typed, ...style, alignVertical: "top" } : textCell(texts[row] ?? "", style);
    });
    return { title, texts, data, figures: values.filter(Boolean).length > texts.filter(Boolean).length / 2 };
  });
  const notes = rows.map((row) => row.flatMap((cell, at) => noteOn(cell, titles[at] ?? "")).join("; "));
  if (notes.some(Boolean))
    columns.push({ title: "Sources", texts: notes, data: notes.map((note) => textCell(note)), figures: false });
  const banner = { fontWeight: "bold", textColor: "#FFFFFF", backgroundColor: COLORS.accent } as const;
  const widths = columns.map(({ title, texts }) =>
    Math.min(
      texts.reduce((most, text) => Math.max(most, text.length + 4), Math.max(title.length + 4, WIDTH.least)),
      WIDTH.most,
    ),
  );
  const data = [
    columns.map(({ title, figures }) => textCell(title, { ...banner, ...(figures && { align: "right", indent: 0 }) })),
    ...rows.map((_, row) => columns.map((column) => column.data[row])),
  ];
  for (const row of data) fitHeight(row, widths);
  return {
    data,
    columns: widths.map((width) => ({ width })),
    stickyRowsCount: 1,
    orientation: widths.reduce((total, width) => total + width) > 80 ? "landscape" : undefined,
  };
}

function noteOn(cell: Span[], title: string): string[] {
  const notes = cell.filter(({ source, warning }) => source || warning).map(({ text }) => text);
  return notes.length > 0 ? [[title, ...notes].join(" ").trim()] : [];
}

function notesSheet(blocks: Block[], { pictures }: Report): Page {
  const data: CellObject[][] = [];
  const images: Image[] = [];
  const bullets = new Map(
    blocks.flatMap((block) =>
      block.kind === "list"
        ? block.items.map(([lead], at) => [lead, block.start === undefined ? "• " : `${block.start + at}. `])
        : [],
    ),
  );
  for (const block of blocks) {
    if (block.kind === "code") data.push([textCell(block.text, { fontFamily: "Consolas" })]);
    if (block.kind === "heading")
      data.push([textCell(textOf(block.spans), { fontWeight: "bold", textColor: COLORS.accent })]);
    if (block.kind === "paragraph" || block.kind === "source") {
      const label = block.kind === "source" ? `[${block.number}] ` : (bullets.get(block) ?? "");
      data.push([
        textCell(label + textOf(withAddresses(block.spans)), block.spans.some(({ warning }) => warning) ? MARKED : {}),
      ]);
    }
    if (block.kind !== "picture") continue;
    const bitmap = pictures.get(block.path);
    data.push([textCell(bitmap ? block.caption : textOf(placeholder(block)), { fontStyle: "italic" })]);
    if (!bitmap) continue;
    const scale = Math.min(1, PICTURE_PIXELS / Math.max(bitmap.width, bitmap.height));
    const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
    const anchor = { row: data.length + 1, column: 1 };
    images.push({ content: bitmap.bytes, contentType: `image/${bitmap.type}`, width, height, dpi: 96, anchor });
    data.push(...Array.from({ length: Math.ceil(height / ROW_PIXELS) + 1 }, () => [{ height: ROW_PIXELS * 0.75 }]));
  }
  for (const row of data) fitHeight(row, [WIDTH.notes]);
  return { data, images, columns: [{ width: WIDTH.notes }], showGridLines: false, orientation: "landscape" };
}

/** LibreOffice does not fit a row to text that wraps. */
function fitHeight(row: (CellObject | undefined)[], widths: number[]): void {
  row.forEach((cell, at) => {
    if (typeof cell?.value !== "string") return;
    const room = (widths[at] ?? WIDTH.least) - 4;
    const lines = cell.value.split("\n").reduce((sum, line) => sum + Math.ceil((line.length || 1) / room), 0);
    if (lines > 1) cell.height = Math.min(lines * ROW_PIXELS * 0.75, TALLEST_ROW_POINTS);
  });
}

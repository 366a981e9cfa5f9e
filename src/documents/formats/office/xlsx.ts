import { getFormatFromId } from "numfmt";
import type { ReadDocument } from "../job.ts";
import { type Archive, type Relationship, relationshipsOf, unpack, xmlAt } from "./archive.ts";
import { numberFormat } from "./number-format.ts";
import { childOf, eachElement, elementsIn, shownText, type XmlElement } from "./xml.ts";

const WORKBOOK = "xl/workbook.xml";
const MOST_REMEMBERED = 5000;

/** What the cells of every sheet refer to. */
interface Shared {
  strings: string[];
  /** For each cell style, how it writes a number. */
  styles: ((value: number) => string)[];
}

interface Cells {
  /** The text of each cell, at its own row and column. Empty rows and cells are holes. */
  rows: string[][];
  /** The texts that were stored as numbers with a fraction. In these, unlike in typed text, 1.234 has one meaning. */
  fractions: Set<string>;
  /** The address that each range of cells links to. */
  links: Map<string, string | undefined>;
  /** What the cells' text does not tell. */
  notes: string[];
}

export type Sheet = Cells & { name: string; hidden: boolean };

/** Each sheet as CSV, which takes fewer tokens than a Markdown table. */
export function readXlsx(bytes: Uint8Array): ReadDocument {
  const sheets = sheetsIn(unpack(bytes)).map(({ name, hidden, rows, links, notes }) => {
    for (const [range, address] of links) addLink(rows, range, address);
    const heading = `## Sheet: ${name}${hidden ? " (hidden)" : ""}`;
    return [heading, csvOf(rows) || "(empty)", ...notes.map((note) => `(${note})`)].join("\n");
  });
  return { title: "", text: sheets.join("\n\n") };
}

export function sheetsIn(archive: Archive): Sheet[] {
  const [workbook, parts] = [xmlAt(archive, WORKBOOK), relationshipsOf(archive, WORKBOOK)];
  const xmlOf = (wanted: string): string => {
    const part = parts.find(({ type }) => type === wanted);
    return part ? xmlAt(archive, part.path) : "";
  };
  const from1904 = /^(?:1|true)$/.test(elementsIn(workbook, "workbookPr")[0]?.attributes.date1904 ?? "");
  const shared: Shared = {
    strings: [],
    styles: formatsIn(xmlOf("styles"))
      .map((code) => numberFormat(code, from1904))
      .map(remembering),
  };
  eachElement(xmlOf("sharedStrings"), ["si"], (item) => shared.strings.push(unescaped(shownText(item))));

  return elementsIn(workbook, "sheet").map(({ attributes: { name = "", id, state = "visible" } }) => ({
    name,
    hidden: state !== "visible",
    ...cellsAt(archive, parts.find((part) => part.id === id)?.path ?? "", shared),
  }));
}

/** A column of dates or prices repeats itself, and writing a number by a format is slow. */
function remembering(write: (value: number) => string): (value: number) => string {
  const written = new Map<number, string>();
  return (value) => {
    const text = written.get(value) ?? write(value);
    if (written.size < MOST_REMEMBERED) written.set(value, text);
    return text;
  };
}

/** The number format of each cell style. */
function formatsIn(styles: string): string[] {
  const custom = elementsIn(styles, "numFmts").flatMap(({ children }) => children.map(({ attributes }) => attributes));
  return (elementsIn(styles, "cellXfs")[0]?.children ?? []).map(
    ({ attributes: { numFmtId = "0" } }) =>
      custom.find((format) => format.numFmtId === numFmtId)?.formatCode ?? getFormatFromId(Number(numFmtId)),
  );
}

function cellsAt(archive: Archive, path: string, shared: Shared): Cells {
  const rows: string[][] = [];
  const fractions = new Set<string>();
  const links: Cells["links"] = new Map();
  const notes = new Set<string>();
  const parts = relationshipsOf(archive, path);
  const targets = new Map(parts.map((part) => [part.id, part.path]));
  let y = -1;
  eachElement(xmlAt(archive, path), ["row", "mergeCell", "hyperlink"], ({ name, attributes, children }) => {
    if (name === "mergeCell") return fillDown(rows, attributes.ref ?? "");
    if (name === "hyperlink") return links.set(attributes.ref ?? "", targets.get(attributes.id ?? ""));
    // A row or a cell that gives no position follows the one before it.
    y = attributes.r ? Number(attributes.r) - 1 : y + 1;
    let x = -1;
    for (const cell of children) {
      x = cell.attributes.r ? positionOf(cell.attributes.r).x : x + 1;
      const formula = childOf(cell, "f");
      const unsaved = formula && !childOf(cell, "v")?.text && cell.attributes.t !== "str";
      if (unsaved) notes.add("A cell that starts with = is a formula with no saved result.");
      const text = unsaved ? `=${formula.text}` : cellText(cell, shared);
      if (!text) continue;
      if ((cell.attributes.t ?? "n") === "n" && text.includes(".")) fractions.add(text);
      if (/^(?:1|true)$/.test(attributes.hidden ?? "")) notes.add("Rows that are hidden or filtered out are included.");
      const row = rows[y] ?? [];
      row[x] = text;
      rows[y] = row;
    }
  });
  return { rows, fractions, links, notes: [...notes, ...parts.flatMap((part) => notesIn(archive, part))] };
}

/** What lies over a sheet's cells: comments, text boxes, charts and pictures. */
function notesIn(archive: Archive, { type, path }: Relationship): string[] {
  if (type !== "comments" && type !== "drawing") return [];
  const notes = new Set<string>();
  eachElement(xmlAt(archive, path), ["comment", "txBody", "chart", "pic"], (element) => {
    const text = shownText(element).replace(/\s+/g, " ").trim();
    if (element.name === "comment") notes.add(`Comment on ${element.attributes.ref}: ${text}`);
    else if (element.name !== "txBody") notes.add("Its charts and pictures are not read.");
    else if (text) notes.add(`Text box: ${text}`);
  });
  return [...notes];
}

function cellText(cell: XmlElement, { strings, styles }: Shared): string {
  const { t: type = "n", s: style = "0" } = cell.attributes;
  if (type === "inlineStr") return unescaped(shownText(cell));
  const value = childOf(cell, "v")?.text;
  if (!value) return "";
  if (type === "s") return strings[Number(value)] ?? "";
  if (type === "b") return value === "1" || value === "true" ? "TRUE" : "FALSE";
  if (type !== "n" || !Number.isFinite(Number(value))) return unescaped(value);
  return (styles[Number(style)] ?? numberFormat("General", false))(Number(value));
}

/** Excel writes a control character as `_x000D_`. */
function unescaped(text: string): string {
  return text
    .replace(/_x([\dA-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\r\n?/g, "\n");
}

/** "B3" is the second column of the third row. */
function positionOf(reference: string): { x: number; y: number } {
  const match = /^([A-Z]{1,3})(\d+)$/.exec(reference);
  const [letters, digits] = [match?.[1] ?? "", match?.[2]];
  let column = 0;
  for (let at = 0; at < letters.length; at++) column = column * 26 + letters.charCodeAt(at) - 64;
  return { x: column - 1, y: Number(digits) - 1 };
}

/** A label that is merged over several rows belongs to each. A number is not repeated, or it would be counted twice. */
function fillDown(rows: string[][], range: string): void {
  const [first, last] = range.split(":").map(positionOf);
  const label = first && rows[first.y]?.[first.x];
  if (!label || !last || !/^(?![A-Z]{3} ?\d)\p{L}|^\d{4}-\d\d/u.test(label)) return;
  for (const row of rows.slice(first.y + 1, last.y + 1).filter(Boolean)) row[first.x] = label;
}

/** A cell often shows only a word, such as "Source", for the address that it links to. */
function addLink(rows: string[][], range: string, address?: string): void {
  const { x, y } = positionOf(range.replace(/:.*/, ""));
  const row = rows[y];
  if (row?.[x] && address?.startsWith("http") && !row[x].includes(address.replace(/\/$/, "")))
    row[x] += ` <${address}>`;
}

/** A run of empty rows becomes one empty line, which keeps the tables of a sheet apart. */
function csvOf(rows: string[][]): string {
  const quoted = (text: string): string => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return rows
    .flatMap((row, y) => `${rows[y - 1] ? "" : "\n"}${row.map(quoted).join(",")}`)
    .join("\n")
    .slice(1);
}

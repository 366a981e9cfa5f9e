// Turns a file's bytes into grids of cells.
import Papa from "papaparse";
import { messageOf } from "../core/errors.ts";
import { isRecord } from "../core/messages.ts";
import { unpack } from "../documents/formats/office/archive.ts";
import { sheetsIn } from "../documents/formats/office/xlsx.ts";
import { textOf } from "../documents/formats/text.ts";
import { readNumber } from "./numbers.ts";
import type { Grid } from "./table.ts";

const MOST = { rows: 250_000, columns: 500, cells: 2_000_000 };
/** A comma comes last, so that it loses a tie: it may be a decimal mark. */
const SEPARATORS = ["\t", ";", "|", ","];
const SNIFFED_ROWS = 50;

export function gridsIn(name: string, bytes: Uint8Array): Grid[] {
  if (Buffer.from(bytes.subarray(0, 4)).toString("latin1") === "PK\x03\x04") return workbookGrids(bytes);
  if (/\.xls[xm]$/i.test(name)) throw new Error("It is not an xlsx workbook, or it has a password. Save it again.");
  // A table that was copied from a chat may still be in its code fence.
  const text = textOf({ name, bytes }, false).replace(/^```\w*\n([\s\S]*\n)```\s*$/, "\n$1");
  return /json\w*$/i.test(name) ? jsonGrids(text) : [csvGrid(text)];
}

function checkSize(size: Partial<typeof MOST>): void {
  for (const what of ["rows", "columns", "cells"] as const) {
    if ((size[what] ?? 0) > MOST[what])
      throw new Error(`It has more than the limit of ${MOST[what].toLocaleString("en")} ${what}. Send a part of it.`);
  }
}

function workbookGrids(bytes: Uint8Array): Grid[] {
  const archive = unpack(bytes);
  // Counting tags takes a moment, and parsing them much longer.
  const sheets = Object.entries(archive).flatMap(([path, part]) => (path.includes("worksheets/") ? [part] : []));
  const count = (tag: string): number => sheets.reduce((sum, part) => sum + occurrences(part, tag), 0);
  checkSize({ rows: count("</row>") - sheets.length, cells: count("</c>") });
  return sheetsIn(archive).map(({ name, hidden, rows, fractions, notes }) => {
    checkSize({ columns: rows.reduce((most, row) => Math.max(most, row.length), 0) });
    return { sheet: name, rows, fractions, notes: hidden ? ["The sheet is hidden.", ...notes] : notes };
  });
}

function occurrences({ buffer, byteOffset, length }: Uint8Array, text: string): number {
  const [bytes, wanted] = [Buffer.from(buffer, byteOffset, length), Buffer.from(text)];
  let count = 0;
  for (let at = bytes.indexOf(wanted); at >= 0; at = bytes.indexOf(wanted, at + 1)) count++;
  return count;
}

function csvGrid(written: string): Grid {
  const declared = /^"?sep=(.)"?\n/i.exec(written);
  const text = declared ? written.slice(declared[0].length - 1) : written;
  const separator = declared?.[1] ?? separatorOf(text);
  const rows: string[][] = [];
  let cells = 0;
  Papa.parse<string[]>(withTightQuotes(text), {
    delimiter: separator,
    newline: "\n",
    step({ data, errors }) {
      if (errors.some(({ code }) => code === "MissingQuotes") || (errors.length > 0 && data.join().includes("\n")))
        throw new Error(`Row ${rows.length + 1} has a quotation mark that is not closed. Close it or remove it.`);
      cells += data.length;
      checkSize({ rows: rows.push(data) - 2, columns: data.length, cells });
    },
  });
  return { sheet: "", rows, separator, notes: [] };
}

/** In `a, "b, c"` the space would keep the quotation marks from holding the field together. */
function withTightQuotes(text: string): string {
  return /^[^\n"]*(?:"[^"\n]*"[^\n"]*)*?[,;] /.test(text.slice(0, 2000))
    ? text.replace(/(?<=^|[,;]) *("[^"]*(?:""[^"]*)*")/gm, "$1")
    : text;
}

/** The separator that cuts the most rows into the same number of fields. Papa's own guess is misled by a title. */
function separatorOf(text: string): string {
  const start = text.slice(0, 100_000);
  const lines = start.split("\n", SNIFFED_ROWS).filter((line) => line.trim());
  // The commas in a single column of numbers separate nothing.
  if (!lines[0]?.includes(",") && lines.slice(1).every((line) => readNumber(line.trim()))) return "\t";
  const scores = SEPARATORS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(start, { delimiter, newline: "\n", preview: SNIFFED_ROWS });
    const widths = data.map(({ length }) => length).filter((width) => width > 1);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
  });
  const best = Math.max(...scores);
  return (best * 3 >= Math.min(lines.length, 6) && SEPARATORS[scores.indexOf(best)]) || "\t";
}

/** A list of records or of rows is a table, at the top or under a key. Other JSON has none. */
function jsonGrids(text: string): Grid[] {
  const listsIn = (value: unknown, key: string, depth: number): Grid[] => {
    if (Array.isArray(value))
      return value.some((item) => item && typeof item === "object") ? [listGrid(value, key)] : [];
    if (!isRecord(value) || depth === 0) return [];
    return Object.entries(value).flatMap(([inner, item]) => listsIn(item, inner, depth - 1));
  };
  return listsIn(parsed(withLongIdsQuoted(text)), "", 2);
}

/** As a number, an id of sixteen digits or more would lose its last ones. */
function withLongIdsQuoted(json: string): string {
  if (!/[:,[]\s*\d{16}/.test(json)) return json;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(\d{16,})(?:\.0+)?(?![\d.eE])/g, (all, id) =>
    id ? `"${id}"` : all,
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!/^\s*\{.*\}\s*\n\s*\{/.test(text)) throw new Error(`It is not valid JSON: ${messageOf(error)}`);
  }
  return text.split("\n").flatMap((line, at) => {
    try {
      return line.trim() ? [JSON.parse(line)] : [];
    } catch (error) {
      throw new Error(`Line ${at + 1} is not valid JSON: ${messageOf(error)}`);
    }
  });
}

function listGrid(list: unknown[], sheet: string): Grid {
  checkSize({ rows: list.length });
  const fractions = new Set<string>();
  function cellOf(value: unknown): string {
    const text = typeof value === "object" ? (value ? JSON.stringify(value) : "") : String(value);
    if (typeof value === "number" && text.includes(".")) fractions.add(text);
    return text;
  }
  if (list.every(Array.isArray)) {
    checkSize({ columns: list.reduce((most, row) => Math.max(most, row.length), 0) });
    return { sheet, rows: list.map((row) => row.map(cellOf)), fractions, notes: [] };
  }
  const positions = new Map<string, number>();
  function fill(row: string[], value: unknown, key: string): string[] {
    if (isRecord(value)) for (const inner in value) fill(row, value[inner], `${key} ${inner}`);
    else if (value !== null || key) {
      if (!positions.has(key)) positions.set(key, positions.size);
      checkSize({ columns: positions.size, cells: positions.size * list.length });
      row[positions.get(key) ?? 0] = cellOf(value);
    }
    return row;
  }
  const rows = list.map((record) => fill([], record, ""));
  return { sheet, rows: [[...positions.keys()], ...rows], fractions, tidy: true, notes: [] };
}

// Finds the tables in a grid: where each starts, what its columns are called, and which rows are its records.
import { readDate } from "./dates.ts";
import { readNumber } from "./numbers.ts";
import { brief, type Grid, type Row } from "./table.ts";
import { withoutTotals } from "./totals.ts";

export interface Layout {
  header: string[];
  /** From a row of units below the header. */
  units: string[];
  records: Row[];
  notes: string[];
  warnings: string[];
}

const SAMPLED_ROWS = 50;
const UNIT = /^(?:[([].{1,20}[)\]]|[\p{L}\p{Sc}%°/²³-]{1,5})$/u;

const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
const isYear = (cell: string): boolean => /^(?:19|20)\d\d$/.test(cell);
const isQuantity = (cell = ""): boolean => !isYear(cell) && readNumber(cell) !== undefined;
const isValue = (cell = ""): boolean => (readNumber(cell) ?? readDate(cell)) !== undefined;
const textOf = (rows: Row[]): string => brief(rows.flatMap(({ cells }) => cells.filter(Boolean)).join(" "), 160);

/** The largest table comes first. */
export function layoutsIn({ rows: saved, tidy, separator }: Grid): Layout[] {
  const rows = saved
    .map((cells, at) => ({ number: tidy ? at : at + 1, cells: [...cells].map(cleaned) }))
    .filter(({ cells }) => cells.some(Boolean));
  if (tidy)
    return rows[0] ? [{ header: rows[0].cells, units: [], records: rows.slice(1), notes: [], warnings: [] }] : [];
  const starts = rows.flatMap((_, at) => (at === 0 || startsAnother(rows, at) ? at : []));
  return starts
    .map((start, at) => layoutOf(rows.slice(start, starts[at + 1]), separator))
    .sort((a, b) => b.records.length * b.header.length - a.records.length * a.header.length);
}

function cleaned(cell = ""): string {
  return (
    /[^ -~]/.test(cell)
      ? cell
          .normalize()
          .replace(/\p{Zs}/gu, " ")
          .replace(/[\u200b\ufeff]/g, "")
      : cell
  ).trim();
}

/** Whether an empty row parts records from a new header, which may have a title, and which has records of its own. */
function startsAnother(rows: Row[], at: number): boolean {
  const [before, row] = [rows[at - 1], rows[at]];
  if (!before || !row || row.number === before.number + 1 || !before.cells.some(isValue)) return false;
  const [header, next] = rows.slice(filled(row) === 1 ? at + 1 : at, at + 3);
  if (!header || !next || filled(header) < 2 || header.cells.some(isQuantity)) return false;
  const below = next.cells.flatMap((cell, x) => (isQuantity(cell) ? [header.cells[x] ?? ""] : []));
  const isRepeat = rows.slice(0, Math.min(at, 10)).some(({ cells }) => cells.join() === header.cells.join());
  return (
    !isRepeat &&
    below.length > 0 &&
    below.every((name) => /\p{L}/u.test(name) || isYear(name)) &&
    !header.cells.some(readDate) &&
    !below.every(isMissing)
  );
}

/** What people and programs write where there is no value. */
export function isMissing(cell: string): boolean {
  return /^(?:|[-–—?.]+|n\/?a|n\.a\.|null|none|\\N)$/i.test(cell);
}

function layoutOf(rows: Row[], separator?: string): Layout {
  const start = headerAt(rows);
  const { header, units, height } = headerOf(rows.slice(start, start + SAMPLED_ROWS));
  const isHeaderAgain = ({ cells }: Row): boolean => header.length > 0 && header.every((name, x) => name === cells[x]);
  const body = rows.slice(start + height).filter((row) => !isHeaderAgain(row));
  const end = header.length > 1 ? footerAt(body) : body.length;
  const { records, notes, warnings } = withoutTotals(body.slice(0, end));
  if (height === 0) notes.push("It seems to have no header, so its columns are numbered.");
  if (start > 0) notes.unshift(`Above the table: ${textOf(rows.slice(0, start))}`);
  if (end < body.length) notes.push(`Below the table: ${textOf(body.slice(end))}`);
  const width = rows[start]?.cells.length ?? 0;
  const long = separator && records.find(({ cells }) => cells.findLastIndex(Boolean) >= width);
  if (long)
    warnings.push(
      `Row ${long.number} has more fields than the header, so its values may be in the wrong columns. Put quotation marks around a value that holds "${separator}".`,
    );
  return { header, units, records, notes, warnings };
}

/** A title, or the details of an export, fills fewer cells than the table's rows do. */
function headerAt(rows: Row[]): number {
  const sample = rows.slice(0, SAMPLED_ROWS);
  const counts = sample.map(filled).filter((count) => count > 1);
  const width = counts.sort((a, b) => a - b)[Math.floor(counts.length / 2)] ?? 1;
  const start = sample.findIndex((row, at) => {
    const next = sample[at + 1];
    if (filled(row) >= width) return !(filled(row) === 2 && row.cells[0]?.endsWith(":"));
    // A header may leave names out, but then it stands right above the rest and reaches most of the way across.
    const reach = row.cells.findLastIndex(Boolean) + 1;
    if (next?.number !== row.number + 1 || filled(next) < width) return false;
    const namesNext = !next.cells.some(isValue) && sample[at + 2]?.cells.some(isValue);
    return namesNext ? filled(row) > 1 && reach > 2 : filled(row) > 1 || reach > 1;
  });
  return Math.max(start, 0);
}

/** A header is one row, or has group names above it or units below it. A table may also have none. */
function headerOf([top, second, ...rest]: Row[]): Pick<Layout, "header" | "units"> & { height: number } {
  const names = top?.cells ?? [];
  if (!top || !second) return { header: names, units: [], height: 1 };
  const sameKinds = names.every((cell, x) => !cell || !second.cells[x] || isValue(cell) === isValue(second.cells[x]));
  // Numbers that count up, such as sizes or weeks, name the columns of a cross table.
  const numbers = names.filter(isQuantity);
  const countsUp = numbers.length > 2 && numbers.every((cell, x) => x === 0 || Number(cell) > Number(numbers[x - 1]));
  if (sameKinds && numbers.length > 0 && !countsUp) return { header: [], units: [], height: 0 };

  const numeric = second.cells.flatMap((cell, x) => (rest.some(({ cells }) => isQuantity(cells[x])) ? cell : []));
  const isWords = numeric.some((cell) => !isMissing(cell)) && !second.cells.some(isQuantity);
  if (isWords && filled(second) > filled(top)) return { header: grouped(names, second.cells), units: [], height: 2 };
  const hasUnitsOnly = second.cells.every((cell) => !cell || UNIT.test(cell));
  const isMarked = filled(second) < filled(top) || second.cells.some((cell) => /^[-([]/.test(cell));
  if (!isWords || !hasUnitsOnly || !isMarked) return { header: names, units: [], height: 1 };
  return { header: names, units: second.cells.map((unit) => unit.replace(/^[-([]|[)\]]$/g, "")), height: 2 };
}

/** A group's name stands over its first column only, and is used where a name alone would not tell columns apart. */
function grouped(groups: string[], names: string[]): string[] {
  return names.map((name, x) => {
    const isUnique = name && names.indexOf(name) === names.lastIndexOf(name);
    return isUnique ? name : `${groups.slice(0, x + 1).findLast(Boolean) ?? ""} ${name}`;
  });
}

/** Remarks at the end fill one cell each, and are set off by an empty row or start as remarks do. */
function footerAt(rows: Row[]): number {
  const tail = rows.findLastIndex((row) => filled(row) > 1 || row.cells.some(isValue)) + 1;
  const start = rows
    .slice(tail)
    .findIndex(
      ({ number, cells }, at) =>
        number > (rows[tail + at - 1]?.number ?? number) + 1 || /^(?:[*#©]|(?:source|note)s?:)/i.test(cells.join("")),
    );
  return start < 0 ? rows.length : tail + start;
}

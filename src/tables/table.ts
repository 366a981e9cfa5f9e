export const NO_TABLE = "It holds no table.";

export type Value = string | number | null;

/** The cells of a file or a sheet, as they were saved. */
export interface Grid {
  sheet: string;
  /** Empty rows and cells may be holes. */
  rows: string[][];
  /** The texts that the file stored as numbers, so that their point is a decimal point. */
  fractions?: Set<string>;
  /** The separator of a CSV file. */
  separator?: string;
  /** The first row is known to be the header, and every other to be a record. */
  tidy?: boolean;
  notes: string[];
}

export interface Row {
  /** Its number in a spreadsheet program, from 1. */
  number: number;
  cells: string[];
}

/**
 * What a cell means under each of two conventions: a decimal point and a decimal comma, or the day first and the month
 * first. It has no meaning under a convention that it breaks.
 */
export interface Readings {
  first?: string | number;
  second?: string | number;
  unit?: string;
}

export interface Column {
  name: string;
  type: "text" | "number" | "date";
  unit?: string;
  /** What may make a result that uses this column wrong. */
  warnings: string[];
}

export interface Table {
  name: string;
  path: string;
  sheet: string;
  rowCount: number;
  /** `choices` has all the values of a text column that has few. `range` has a date column's first and last. */
  columns: (Column & { choices?: string[]; range?: [string, string] })[];
  firstRows: Value[][];
  /** What was left out or assumed in reading it. */
  notes: string[];
  /** What may make any result from it wrong. */
  warnings: string[];
}

/** A view of a table, with the columns that it can look up in others. */
export interface Join {
  name: string;
  table: string;
  lookups: { table: string; columns: string[] }[];
}

/** The words that SQLite does not take as a bare name, or takes for something else. */
const KEYWORDS = new Set(
  `add all alter and as autoincrement between case cast check collate commit constraint create cross current_date
  current_time current_timestamp default deferrable delete distinct drop else escape except exists foreign from full group
  having in index inner insert intersect into is isnull join left limit natural not nothing notnull null on or order outer
  primary raise references returning right select set table then to transaction union unique update using values when
  where`.split(/\s+/),
);

/** A name that needs no quotation marks in SQL, because a small model forgets them. */
export function sqlName(text: string): string {
  const words =
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace("%", " percent")
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const name = [...words.join("_")].slice(0, 60).join("");
  return /^\d|^sqlite_/.test(name) ? `_${name}` : KEYWORDS.has(name) ? `${name}_` : name;
}

/** Adds the name to those that are taken, with a number if it needs one. */
export function claim(name: string, taken: Set<string>): string {
  let free = name;
  for (let copy = 2; taken.has(free); copy++) free = `${name}_${copy}`;
  taken.add(free);
  return free;
}

/** A cell's text on one short line. */
export function brief(text: string, length = 40): string {
  const characters = [...text.slice(0, length * 4).replace(/\s+/g, " ")];
  return characters.length > length ? `${characters.slice(0, length).join("")}…` : characters.join("");
}

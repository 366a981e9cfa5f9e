// How tables and results are put into words, for the model and for people.
import { tokensIn } from "../core/tokens.ts";
import { escapeMarkdown } from "../markdown/text.ts";
import type { Selection } from "./database.ts";
import { brief, type Join, type Table, type Value } from "./table.ts";

const MOST_NOTES = 6;
const LONGEST_CELL = 300;

export const rowsOf = (count: number): string => `${count.toLocaleString("en")} row${count === 1 ? "" : "s"}`;
const literal = (value: Value): string =>
  typeof value === "string" ? `'${brief(value).replaceAll("'", "''")}'` : String(value ?? "NULL");

/** Tables in full as far as the tokens go, then with no sample values, and the rest by their columns' names alone. */
export function describe(tables: Table[], tokens: number): string {
  let left = tokens;
  const parts = tables.map((table) => {
    const full = declared(table);
    const bare = declared({ ...table, firstRows: [], columns: table.columns.map((one) => ({ ...one, choices: [] })) });
    // Code can guide a query only to a table that is declared, so a declaration may go somewhat over.
    const short = tokensIn(bare) <= left + tokens / 2 ? bare : `${outline(table)}, ${rowsOf(table.rowCount)}`;
    const shown = tokensIn(full) <= left ? full : short;
    left -= tokensIn(shown);
    return shown;
  });
  return parts.join("\n");
}

export function outline({ name, columns }: Table): string {
  return `${name}(${columns.map((column) => column.name).join(", ")})`;
}

export function describeJoin({ name, table, lookups }: Join): string {
  const added = lookups.map((lookup) => `${lookup.columns.join(", ")} from ${lookup.table}`);
  return `-- The view ${name} is ${table} with ${added.join(" and ")}.`;
}

/** Models have seen more tables declared in SQL than in any other form. */
function declared({ name, rowCount, columns, firstRows, notes, warnings }: Table): string {
  const lines = columns.map(({ name: column, type, unit, choices, range }, at) => {
    const remark =
      (unit === "%" ? "percent: 15 means 15%" : unit && `in ${unit}`) ??
      (range && `${range[0]} to ${range[1]}`) ??
      (rowCount > firstRows.length ? choices?.map(literal).join(", ") : "");
    return `  ${column} ${type.toUpperCase()}${at < columns.length - 1 ? "," : ""}${remark ? ` -- ${remark}` : ""}`;
  });
  const remarks = [...warnings, ...columns.flatMap((column) => column.warnings), ...notes];
  return [
    `CREATE TABLE ${name} ( -- ${rowsOf(rowCount)}`,
    ...lines,
    `);${firstRows.length === 0 ? "" : rowCount > firstRows.length ? " -- Its first rows:" : " -- Its rows:"}`,
    ...firstRows.map((row) => `-- ${row.map(literal).join(", ")}`),
    ...remarks.slice(0, MOST_NOTES).map((remark) => `-- ${brief(remark, 300)}`),
  ].join("\n");
}

/** A Markdown table, in which each cell reads as it was typed. */
export function markdownOf({ columns, rows }: Selection, longest = LONGEST_CELL): string {
  const cell = (value: Value): string =>
    typeof value === "string" ? escapeMarkdown(brief(value, longest)) : String(value ?? "");
  const lines = [columns, ...rows].map((row) => row.map(cell));
  return lines
    .toSpliced(1, 0, Array(columns.length).fill("---"))
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");
}

/** A table whose columns line up in a block of code. */
export function previewOf({ columns, rows }: Selection): string {
  const cells = [columns, ...rows].map((row) => row.map((value) => brief(String(value ?? ""), 24)));
  const widths = columns.map((_, x) => Math.max(...cells.map((row) => row[x]?.length ?? 0)));
  const isNumeric = columns.map((_, x) => rows.some((row) => typeof row[x] === "number"));
  const padded = (text: string, x: number): string => text[isNumeric[x] ? "padStart" : "padEnd"](widths[x] ?? 0);
  return cells.map((row) => `| ${row.map(padded).join(" | ")} |`).join("\n");
}

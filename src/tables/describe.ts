// How tables and results are put into words, for the model and for people.
import { tokensIn } from "../core/tokens.ts";
import type { Selection } from "./database.ts";
import { brief, type Table, type Value } from "./table.ts";

const MOST_NOTES = 6;
const LONGEST_CELL = 300;

export const rowsOf = (count: number): string => `${count.toLocaleString("en")} row${count === 1 ? "" : "s"}`;
const literal = (value: Value): string =>
  typeof value === "string" ? `'${brief(value).replaceAll("'", "''")}'` : String(value ?? "NULL");

/** Tables in full as far as the tokens go, and the rest by their columns' names alone. */
export function describe(tables: Table[], tokens: number): string {
  let left = tokens;
  const parts = tables.map((table) => {
    const full = inFull(table);
    const shown = tokensIn(full) <= left ? full : `${outline(table)}, ${rowsOf(table.rowCount)}`;
    left -= tokensIn(shown);
    return shown;
  });
  return parts.join("\n");
}

export function outline({ name, columns }: Table): string {
  return `${name}(${columns.map((column) => column.name).join(", ")})`;
}

/** Models have seen more tables declared in SQL than in any other form. */
function inFull({ name, rowCount, columns, firstRows, notes, warnings }: Table): string {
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
    `);${rowCount === 0 ? "" : rowCount > firstRows.length ? " -- Its first rows:" : " -- Its rows:"}`,
    ...firstRows.map((row) => `-- ${row.map(literal).join(", ")}`),
    ...remarks.slice(0, MOST_NOTES).map((remark) => `-- ${brief(remark, 300)}`),
  ].join("\n");
}

/** A Markdown table. With `aligned`, its columns also line up as plain text. */
export function markdownOf({ columns, rows }: Selection, aligned = false): string {
  const cells = [columns, ...rows].map((row) =>
    row.map((value) => brief(String(value ?? ""), aligned ? 28 : LONGEST_CELL).replaceAll("|", "\\|")),
  );
  const widths = columns.map((_, x) => (aligned ? Math.max(3, ...cells.map((row) => row[x]?.length ?? 0)) : 0));
  const isNumeric = columns.map((_, x) => rows.some((row) => typeof row[x] === "number"));
  const padded = (text: string, x: number): string => text[isNumeric[x] ? "padStart" : "padEnd"](widths[x] ?? 0);
  return cells
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width || 3)),
    )
    .map((row) => `| ${row.map(padded).join(" | ")} |`)
    .join("\n");
}

// A query's result as a file.
import type { Selection } from "./database.ts";
import { markdownOf } from "./describe.ts";
import type { Value } from "./table.ts";

/** As one string, the largest result would not fit in a job's memory. */
const ROWS_AT_ONCE = 2000;

export async function fileOf({ columns, rows }: Selection, format: "csv" | "markdown"): Promise<Uint8Array> {
  const header = markdownOf({ columns, rows: [] }, Infinity);
  const chunks = [Buffer.from(format === "csv" ? `\ufeff${await csvOf([columns])}\r\n` : header)];
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const some = rows.slice(at, at + ROWS_AT_ONCE);
    const lines =
      format === "csv"
        ? `${await csvOf(some)}\r\n`
        : markdownOf({ columns, rows: some }, Infinity).slice(header.length);
    chunks.push(Buffer.from(lines));
  }
  return Buffer.concat(chunks);
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
export async function csvOf(rows: Value[][]): Promise<string> {
  const { default: Papa } = await import("papaparse");
  return Papa.unparse(rows, { escapeFormulae: true });
}

import type { Token, Tokens } from "marked";
import type { Dialect, Run } from "./dialect.ts";
import { plainText, prose, renderInline } from "./inline.ts";

/** Wider code wraps in a thread's side panel. */
const MAX_WIDTH = 60;
const GAP = "  ";
/** Latin, Greek, Cyrillic, punctuation and currency signs: one column each in a monospaced font. */
const ONE_COLUMN_EACH = /^[\x20-\u024f\u0370-\u052f\u2010-\u2027\u20a0-\u20bf]*$/;

/** The table in aligned columns, unless it is too wide or a code block would spoil it. */
export function alignedTable(table: Tokens.Table): string | undefined {
  const cells = [table.header, ...table.rows];
  if (cells.flat().some((cell) => hasLink(cell.tokens))) return undefined;
  const rows = cells.map((row) => row.map((cell) => plainText(cell.tokens)));
  const widths = table.header.map((_, column) => rows.reduce((max, row) => Math.max(max, row[column]?.length ?? 0), 1));
  const rule = widths.map((width) => "-".repeat(width));
  if (rule.join(GAP).length > MAX_WIDTH || !ONE_COLUMN_EACH.test(rows.flat().join(""))) return undefined;
  const pad = (text: string, column: number): string =>
    table.align[column] === "right" ? text.padStart(widths[column] ?? 0) : text.padEnd(widths[column] ?? 0);
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => row.map(pad).join(GAP).trimEnd())
    .join("\n");
}

/** One line for each row, with every value beside its column's name. */
export function tableRecords(table: Tokens.Table, dialect: Dialect): Run[][] {
  const rows = table.rows.length > 0 ? table.rows : [[]];
  return rows.map((row) => [
    { kind: "markup", text: dialect.bullet, styles: [] },
    ...table.header.flatMap((heading, column) => [
      prose(column > 0 ? " · " : ""),
      ...(heading.text ? [...renderInline(heading.tokens, dialect, [dialect.bold]), prose(": ")] : []),
      ...(row[column]?.text ? renderInline(row[column].tokens, dialect) : [prose("–")]),
    ]),
  ]);
}

function hasLink(tokens: Token[]): boolean {
  return tokens.some(
    (token) => token.type === "link" || token.type === "image" || ("tokens" in token && hasLink(token.tokens ?? [])),
  );
}

import type { Table } from "../../outline.ts";
import { COLORS, columnWidths } from "../../page.ts";
import type { Span } from "../../spans.ts";
import type { Flow } from "./flow.ts";
import type { Line, TextStyle } from "./lines.ts";

const PADDING = { x: 6, y: 4 };
/** A row of more lines than this may be split between pages. */
const LINES_KEPT_TOGETHER = 8;

/** The lines of each of a row's cells. */
type Row = Line[][];

const linesIn = (row: Row): number => Math.max(...row.map((cell) => cell.length));

/** Draws a table across the page, with its header again at the top of each page that it runs on to. */
export function drawTable(flow: Flow, table: Table, left: number): void {
  const { pdf, type } = flow;
  const room = flow.roomFrom(left);
  const size = room / table.header.length < 70 ? 7.5 : 9;
  const widths = columnWidths(table, room, (spans) => type.widthOf(spans, { size }) + 2 * PADDING.x);
  const rowOf = (cells: Span[][], style?: Partial<TextStyle>): Row =>
    cells.map((cell, at) =>
      type.lines(cell, (widths[at] ?? 0) - 2 * PADDING.x, { size, align: table.align[at], ...style }),
    );
  const header = rowOf(table.header, { bold: true, color: "white" });
  const lineHeight = header[0]?.[0]?.height ?? size;
  const heightOf = (lines: number): number => lines * lineHeight + 2 * PADDING.y;
  const repeatsHeader = linesIn(header) <= LINES_KEPT_TOGETHER;

  function draw(row: Row, background?: string): void {
    const height = heightOf(linesIn(row));
    if (background) pdf.rect(left, flow.y, room, height).fill(background);
    let x = left + PADDING.x;
    row.forEach((cell, column) => {
      for (const [at, line] of cell.entries()) type.draw(line, x, flow.y + PADDING.y + at * lineHeight);
      x += widths[column] ?? 0;
    });
    flow.y += height;
    pdf.rect(left, flow.y - 0.5, room, 0.5).fill(COLORS.rule);
  }

  function place(row: Row, background?: string): void {
    for (let rest = row; linesIn(rest) > 0; ) {
      const { y } = flow;
      flow.need(heightOf(Math.min(linesIn(rest), LINES_KEPT_TOGETHER)));
      if (flow.y < y && repeatsHeader && row !== header) draw(header, COLORS.accent);
      const fit = Math.max(Math.floor((flow.free - 2 * PADDING.y + 0.01) / lineHeight), 1);
      draw(
        rest.map((cell) => cell.slice(0, fit)),
        background,
      );
      rest = rest.map((cell) => cell.slice(fit));
    }
  }

  const opening = [header, ...table.rows.slice(0, 2).map((cells) => rowOf(cells))];
  flow.need(opening.reduce((total, row) => total + heightOf(Math.min(linesIn(row), LINES_KEPT_TOGETHER)), 0));
  place(header, COLORS.accent);
  for (const [at, cells] of table.rows.entries()) place(rowOf(cells), at % 2 ? COLORS.tint : undefined);
}

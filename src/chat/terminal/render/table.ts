import type { Tokens } from "marked";
import type { Style } from "../../../markdown/dialect.ts";
import { prose } from "../../../markdown/inline.ts";
import { runsOf, type TerminalDialect } from "./dialect.ts";
import { type Glyph, glyphsOf, paint, widthOf, wordsOf, wrap } from "./glyphs.ts";

const BAR = " │ ";
/** A longer word, such as an address, may be cut to fit its column. A shorter one, such as a number, never is. */
const LONGEST_WHOLE_WORD = 20;
/** Text with no spaces could wrap after every character, and would be unreadable. */
const NARROWEST = 8;

type Row = Glyph[][];

/** Lines of at most `width` columns. Cells wrap, and where even that is too wide each row becomes a record. */
export function renderTable(table: Tokens.Table, width: number, dialect: TerminalDialect): string[] {
  const cellOf = ({ tokens }: Tokens.TableCell, styles?: Style[]): Glyph[] =>
    glyphsOf(
      runsOf(tokens, dialect, styles).map((run) =>
        run.kind === "prose" ? { ...run, text: run.text.replace(/<br ?\/?>/gi, "\n") } : run,
      ),
    );
  const header = table.header.map((cell) => cellOf(cell, [dialect.bold]));
  const rows = table.rows.map((row) => row.map((cell) => cellOf(cell)));
  const widths = columnWidths([header, ...rows], width - BAR.length * (header.length - 1));
  if (!widths) return records(header, rows, width);

  function linesOf(row: Row): string[] {
    const cells = row.map((cell, column) => wrap(cell, widths?.[column] ?? 0, true));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((cell, column) => aligned(cell[line] ?? [], widths?.[column] ?? 0, table.align[column]))
        .join(dialect.faint(BAR))
        .trimEnd(),
    );
  }
  const rule = dialect.faint(widths.map((one) => "─".repeat(one)).join("─┼─"));
  const body = rows.map(linesOf);
  // Once a cell wraps, only a rule shows where a row ends.
  const ruled = body.some(({ length }) => length > 1);
  return [...linesOf(header), rule, ...body.flatMap((lines, index) => (ruled && index ? [rule, ...lines] : lines))];
}

/** Narrows the widest columns first. Gives nothing when they cannot all fit. */
function columnWidths(rows: Row[], room: number): number[] | undefined {
  const widest = (pieces: Glyph[][]): number => pieces.reduce((most, piece) => Math.max(most, widthOf(piece)), 1);
  const columns = (rows[0] ?? []).map((_, column) => {
    const cells = rows.map((row) => row[column] ?? []);
    const full = widest(cells.flatMap((cell) => wrap(cell, Number.POSITIVE_INFINITY)));
    const word = Math.min(widest(cells.flatMap(wordsOf)), LONGEST_WHOLE_WORD);
    return { full, least: Math.min(full, Math.max(word, NARROWEST)) };
  });
  for (let most = room; most > 0; most--) {
    const widths = columns.map(({ full, least }) => Math.max(least, Math.min(full, most)));
    if (widths.reduce((sum, one) => sum + one, 0) <= room) return widths;
  }
  return undefined;
}

function aligned(line: Glyph[], width: number, align: Tokens.TableCell["align"] | undefined): string {
  const spare = Math.max(width - widthOf(line), 0);
  const before = align === "right" ? spare : align === "center" ? Math.floor(spare / 2) : 0;
  return " ".repeat(before) + paint(line) + " ".repeat(spare - before);
}

function records(header: Row, rows: Row[], width: number): string[] {
  const colon = glyphsOf([prose(": ")]);
  return (rows.length > 0 ? rows : [[]]).flatMap((row, index) => [
    ...(index > 0 ? [""] : []),
    ...header.flatMap((heading, column) => {
      const field = [...heading, ...(heading.length > 0 ? colon : []), ...(row[column] ?? [])];
      return wrap(field, width - 2, true).map((line, at) => (at > 0 ? "  " : "") + paint(line));
    }),
  ]);
}

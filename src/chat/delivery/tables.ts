// Keeps a table a table: the platform's own where it has one, else aligned text, or else a picture with the CSV.
import type { Token, Tokens } from "marked";
import { type Address, withLinks } from "../../citations/links.ts";
import { plainText } from "../../markdown/inline.ts";
import { parse } from "../../markdown/parse.ts";
import { alignedTable } from "../../markdown/table.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { FileData, Platform, Post } from "../platform.ts";
import type { TableView } from "../views.ts";

/** What a picture can show and still be read on a phone. The CSV has the rest. */
const PICTURE = { rows: 30, columns: 10 };
const MOST_TABLES = 5;
/** The scripts that the picture's font has. */
const DRAWABLE = /^(?:[\x20-\u02ff\u0370-\u052f\u1e00-\u2bff]|\ufe0f)*$/;

export type DrawTable = (table: { rows: string[][]; rightAligned: boolean[] }) => Promise<Uint8Array>;

export interface Part extends Pick<Post, "table" | "files"> {
  markdown: string;
}

/** Cuts the text after each table that needs more than text. Gives nothing if there is none. */
export async function aroundTables(
  markdown: string,
  sources: Address[],
  platform: Platform,
  draw: DrawTable | undefined,
): Promise<Part[] | undefined> {
  if (!/-\s*\||\|\s*:?-/.test(markdown)) return undefined;
  const parts: Part[] = [];
  let before = "";
  for (const token of parse(markdown)) {
    const table = token.type === "table" && parts.length < MOST_TABLES ? (token as Tokens.Table) : undefined;
    const extra =
      table &&
      (native(table, sources, platform) ?? (draw && (await pictured(table, parts.length + 1, platform, draw))));
    if (extra) parts.push({ markdown: before.trim() || captionOf(table), ...extra });
    before = extra ? "" : before + token.raw;
  }
  return parts.length > 0 ? [...parts, ...(before.trim() ? [{ markdown: before.trim() }] : [])] : undefined;
}

function captionOf({ header }: Tokens.Table): string {
  return escapeMarkdown(
    `Table: ${header
      .map(({ tokens }) => plainText(tokens))
      .filter(Boolean)
      .join(", ")}`,
  );
}

function rightAlignedIn({ align }: Tokens.Table): boolean[] {
  return align.map((side) => side === "right");
}

function native(
  table: Tokens.Table,
  sources: Address[],
  { drawsTables: most }: Platform,
): { table: TableView } | undefined {
  if (!most || table.rows.length >= most.rows || table.header.length > most.columns) return undefined;
  const runsOf = (tokens: Token[] = []): TableView["rows"][0][0] =>
    tokens.map((token) => ({
      text: plainText([token]),
      ...(token.type === "link" && /^https?:/.test(token.href) && { url: token.href }),
    }));
  const cellOf = ({ text, tokens }: Tokens.TableCell): TableView["rows"][0][0] => {
    const [linked] = withLinks(text, sources) === text ? [] : parse(withLinks(text, sources));
    return runsOf(linked?.type === "paragraph" ? linked.tokens : tokens).filter((run) => run.text);
  };
  const rows = [table.header, ...table.rows].map((row) => row.map(cellOf));
  const size = rows.flat(2).reduce((sum, { text, url = "" }) => sum + text.length + url.length, 0);
  return size <= most.characters ? { table: { rows, rightAligned: rightAlignedIn(table) } } : undefined;
}

async function pictured(
  table: Tokens.Table,
  nth: number,
  { fileLimits }: Platform,
  draw: DrawTable,
): Promise<{ files: FileData[] } | undefined> {
  const cells = [table.header, ...table.rows];
  const rows = cells.map((row) => row.map(({ tokens }) => plainText(tokens)));
  if (
    !fileLimits ||
    alignedTable(table) ||
    table.header.length > PICTURE.columns ||
    !DRAWABLE.test(rows.flat().join(""))
  )
    return undefined;
  const shown =
    rows.length > PICTURE.rows + 1
      ? [...rows.slice(0, PICTURE.rows), [`… ${rows.length - PICTURE.rows} more rows`]]
      : rows;
  const png = await draw({ rows: shown, rightAligned: rightAlignedIn(table) }).catch(() => undefined);
  if (!png) return undefined;
  // A picture has no links, so the CSV keeps their addresses.
  const withAddress = (token: Token): string =>
    token.type === "link" && token.text !== token.href ? `${plainText([token])} (${token.href})` : plainText([token]);
  const { default: papa } = await import("papaparse");
  const csv = papa.unparse(
    cells.map((row) => row.map(({ tokens }) => tokens.map(withAddress).join(""))),
    { escapeFormulae: /^(?![+-][\d.,]+%?$)[=+\-@\t\r]/ },
  );
  const name = nth > 1 ? `table-${nth}` : "table";
  return {
    files: [
      { name: `${name}.png`, bytes: png },
      { name: `${name}.csv`, bytes: Buffer.from(`\ufeff${csv}\r\n`) },
    ],
  };
}

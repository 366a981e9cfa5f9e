// What the formats share, so that a report looks the same in each.
import { type Block, everyBlock, type Table } from "./outline.ts";
import type { Span } from "./spans.ts";

export interface Bitmap {
  bytes: Buffer;
  type: "png" | "jpeg";
  width: number;
  height: number;
}

/** A document that is ready to be laid out. */
export interface Report {
  title: string;
  /** Whether the title heads the first page. Otherwise it only names the document. */
  titled: boolean;
  subtitle?: string;
  blocks: Block[];
  /** By path. A picture that is not here is shown as its `placeholder`. */
  pictures: Map<string, Bitmap>;
}

export const COLORS = {
  ink: "#1F2933",
  accent: "#1D4E79",
  link: "#1A62A8",
  muted: "#5F6B7A",
  rule: "#D3DAE2",
  tint: "#F2F5F8",
  warning: "#8A3B00",
  highlight: "#FFF0C7",
};

/** In points. */
const A4 = { short: 595, long: 842, margin: 62 };
const COLUMNS = { upright: 7, most: 16 };

export interface Paper {
  width: number;
  height: number;
  margin: number;
}

/** The paper is turned on its side for a wide table. */
export function paperFor({ blocks }: Report): Paper {
  const columns = Math.max(0, ...everyBlock(blocks).map((block) => (block.kind === "table" ? block.header.length : 0)));
  if (columns > COLUMNS.most)
    throw new Error(`A table has ${columns} columns, and a page can hold ${COLUMNS.most}. Split it, or use .xlsx.`);
  const [width, height] = columns > COLUMNS.upright ? [A4.long, A4.short] : [A4.short, A4.long];
  return { width, height, margin: A4.margin };
}

export function placeholder({ path, caption }: { path: string; caption: string }): Span[] {
  return [{ text: `[Missing picture: ${caption || path}]`, italic: true }];
}

/** A picture's size in points. It is never enlarged beyond 96 pixels an inch. */
export function fitted({ width, height }: Bitmap, room: number, paper: Paper): { width: number; height: number } {
  const scale = Math.min(0.75, room / width, (paper.height * 0.55) / height);
  return { width: width * scale, height: height * scale };
}

/**
 * Shares out a table's width. Each column gets room for its longest word, and the rest goes to those with more text.
 * `widthOf` measures some text on one line, with the cell's padding.
 */
export function columnWidths({ header, rows }: Table, room: number, widthOf: (spans: Span[]) => number): number[] {
  const columns = header.map((title, at) => {
    const cells = [title.map((span) => ({ ...span, bold: true })), ...rows.map((row) => row[at] ?? [])];
    const words = cells.flat().flatMap((span) => span.text.split(/\s/).map((text) => [{ ...span, text }]));
    const widest = (all: Span[][]): number => all.reduce((most, one) => Math.max(most, widthOf(one)), widthOf([]));
    // An address is one long word, which may be broken.
    const least = Math.min(widest(words), Math.max(room / header.length, room / 5));
    return { least, most: Math.min(widest(cells), room) };
  });
  const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
  // A short cell reads badly on two lines, so the narrow columns are served first.
  const share = room / header.length;
  const kept = columns.map(({ least, most }) => (most <= share ? most : least));
  const floors = sum(kept) <= room ? kept : columns.map(({ least }) => least);
  const wants = columns.map(({ most }, at) => Math.max(most - (floors[at] ?? 0), 0));
  const met = Math.min(Math.max(room - sum(floors), 0) / (sum(wants) || 1), 1);
  const widths = floors.map((floor, at) => floor + (wants[at] ?? 0) * met);
  return widths.map((width) => (width * room) / sum(widths));
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** Whether a text's first letter is of a script that runs from right to left. */
export function runsLeftwards(text: string): boolean {
  return RIGHT_TO_LEFT.test(/\p{L}/u.exec(text)?.[0] ?? "");
}

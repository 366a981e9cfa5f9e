// A table as a picture, for a chat that cannot show a wide one.
import { createCanvas } from "@napi-rs/canvas";

export interface Grid {
  /** The first is the header. */
  rows: string[][];
  rightAligned: boolean[];
}

/** In pixels, at twice the size that it is read at. */
const SIZE = { font: 26, line: 36, padding: 16, widestColumn: 520 };
const MOST_LINES = 8;
const FONTS = { header: `bold ${SIZE.font}px "DejaVu Sans"`, body: `${SIZE.font}px "DejaVu Sans"` };

export function drawGrid({ rows, rightAligned }: Grid): Uint8Array {
  const ruler = createCanvas(1, 1).getContext("2d");
  const widthOf = (text: string): number => ruler.measureText(text).width;
  const wrapped = rows.map((row, at) => {
    ruler.font = at === 0 ? FONTS.header : FONTS.body;
    return row.map((cell) => {
      const lines = wrap(cell, widthOf);
      return { lines, width: Math.max(...lines.map(widthOf)) };
    });
  });
  const widths = rightAligned.map(
    (_, column) => Math.ceil(Math.max(...wrapped.map((row) => row[column]?.width ?? 0))) + SIZE.padding * 2,
  );
  const heights = wrapped.map((row) => Math.max(...row.map(({ lines }) => lines.length)) * SIZE.line + SIZE.padding);
  const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

  const canvas = createCanvas(sum(widths), sum(heights));
  const pen = canvas.getContext("2d");
  pen.textBaseline = "middle";
  for (const [at, row] of wrapped.entries()) {
    const top = sum(heights.slice(0, at));
    pen.fillStyle = at === 0 ? "#dfe5ee" : at % 2 ? "#ffffff" : "#f4f6f9";
    pen.fillRect(0, top, canvas.width, heights[at] ?? 0);
    Object.assign(pen, { fillStyle: "#1c2330", font: at === 0 ? FONTS.header : FONTS.body });
    for (const [column, { lines }] of row.entries()) {
      pen.textAlign = rightAligned[column] ? "right" : "left";
      const x = rightAligned[column]
        ? sum(widths.slice(0, column + 1)) - SIZE.padding
        : sum(widths.slice(0, column)) + SIZE.padding;
      for (const [nth, line] of lines.entries())
        pen.fillText(line, x, top + SIZE.padding / 2 + (nth + 0.5) * SIZE.line);
    }
  }
  return canvas.toBuffer("image/png");
}

function wrap(text: string, widthOf: (text: string) => number): string[] {
  const lines = [""];
  // A long word, such as an address, is cut into pieces that fit.
  for (const word of text.slice(0, 2000).match(/\s*\S{1,28}/gu) ?? []) {
    const joined = `${lines.at(-1)}${word}`;
    if (widthOf(joined) <= SIZE.widestColumn || !lines.at(-1)) lines[lines.length - 1] = joined;
    else lines.push(word.trimStart());
  }
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 1), "…"] : lines;
}

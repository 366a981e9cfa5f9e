import { outlineOf } from "./outline.ts";
import type { Bitmap, Report } from "./page.ts";
import { printable } from "./spans.ts";

/** Each library is loaded only when its format is asked for. */
const WRITERS = {
  pdf: () => import("./formats/pdf/index.ts"),
  docx: () => import("./formats/docx.ts"),
  xlsx: () => import("./formats/xlsx/index.ts"),
  html: () => import("./formats/html.ts"),
};

export type Format = keyof typeof WRITERS;

export interface Draft {
  markdown: string;
  /** Heads the document, unless the Markdown opens with a title of its own. */
  title?: string;
  subtitle?: string;
}

/** By path. */
export type Pictures = Map<string, { bytes: Uint8Array; type: Bitmap["type"] }>;

interface Input extends Draft {
  format: Format;
  /** What it is called when it has no title. */
  name: string;
  pictures: Pictures;
}

export async function run({ format, markdown, name, subtitle, pictures, ...given }: Input): Promise<Uint8Array> {
  const { title = given.title, blocks } = outlineOf(markdown, given.title !== undefined);
  const report: Report = { title: printable(title ?? name), titled: !!title, subtitle, blocks, pictures: new Map() };
  for (const [path, { bytes, type }] of pictures) {
    const { loadImage } = await import("@napi-rs/canvas");
    const { width, height } = await loadImage(bytes);
    report.pictures.set(path, { bytes: Buffer.from(bytes), type, width, height });
  }
  return (await WRITERS[format]()).write(report);
}

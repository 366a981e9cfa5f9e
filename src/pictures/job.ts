import { fileURLToPath } from "node:url";
import { GlobalFonts } from "@napi-rs/canvas";
import { drawGrid, type Grid } from "./grid.ts";
import { type Drawing, paint } from "./paint.ts";
import { type Plot, plot } from "./plot.ts";
import { shrink } from "./shrink.ts";

// On a machine without fonts, text would be blank, with no error.
for (const font of ["DejaVuSans", "DejaVuSans-Bold"]) {
  GlobalFonts.registerFromPath(fileURLToPath(import.meta.resolve(`dejavu-fonts-ttf/ttf/${font}.ttf`)));
}

/** An encoded picture: always a PNG, except that a large photo becomes a JPEG. */
export async function run(
  input: { plot: Plot } | { grid: Grid } | { drawing: Drawing } | { image: Uint8Array },
): Promise<Uint8Array> {
  if ("grid" in input) return drawGrid(input.grid);
  if ("plot" in input) return plot(input.plot);
  return "drawing" in input ? paint(input.drawing) : shrink(input.image);
}

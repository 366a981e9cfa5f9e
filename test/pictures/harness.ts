import { createCanvas, loadImage } from "@napi-rs/canvas";
import type { Tool, ToolContext } from "../../src/core/ports/tool.ts";

/** Validates first, as the toolbox does. */
export async function call(tool: Tool, args: object, thread = "thread") {
  const context = { state: { id: thread }, signal: new AbortController().signal } as ToolContext;
  return tool.run(tool.schema.parse(args), context);
}

export async function decode(bytes: Uint8Array = new Uint8Array()) {
  const image = await loadImage(Buffer.from(bytes));
  const { width, height } = image;
  const pen = createCanvas(width, height).getContext("2d");
  pen.drawImage(image, 0, 0);
  const pixels = Buffer.from(pen.getImageData(0, 0, width, height).data);
  const hex = (index: number) => pixels.toString("hex", index * 4, index * 4 + 3);
  function count(colour: string) {
    const wanted = Number.parseInt(colour, 16);
    let found = 0;
    for (let at = 0; at < pixels.length; at += 4) if (pixels.readUIntBE(at, 3) === wanted) found++;
    return found;
  }
  return { width, height, count, at: (x: number, y: number) => hex(y * width + x) };
}

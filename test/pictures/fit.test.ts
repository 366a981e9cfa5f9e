import { createCipheriv } from "node:crypto";
import { createCanvas } from "@napi-rs/canvas";
import { afterAll, expect, it } from "vitest";
import { UserError } from "../../src/core/errors.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { fitImage } from "../../src/pictures/fit.ts";
import { headerOf } from "../../src/pictures/header.ts";
import { decode } from "./harness.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const attach = (bytes: Uint8Array) => fitImage(isolate, bytes, new AbortController().signal);
const fitted = async (bytes: Uint8Array) => decode(Buffer.from((await attach(bytes)).base64, "base64"));

function wide(format: string) {
  const canvas = createCanvas(3136, 200);
  canvas.getContext("2d").fillRect(0, 0, 3136, 200);
  return canvas.encode(format as "png");
}

it.each(["png", "jpeg", "webp", "gif"])("scales a wide %s down in proportion", async (format) => {
  const file = await wide(format);
  expect(headerOf(file)).toEqual({ mediaType: `image/${format}`, pixels: 3136 * 200, whole: true });
  const { width, height, at } = await fitted(file);
  expect([width, height, at(700, 50)]).toEqual([1568, 100, "000000"]);
  await expect(attach(file.subarray(0, -20))).rejects.toThrow("damaged");
});

it("turns a photo upright, as its camera recorded", async () => {
  const exif = Buffer.from("ffe100224578696600004d4d002a00000008000101120003000000010006000000000000", "hex");
  const jpeg = await wide("jpeg");
  expect(await fitted(Buffer.concat([jpeg.subarray(0, 2), exif, jpeg.subarray(2)]))).toMatchObject({
    width: 100,
    height: 1568,
  });
});

it("keeps even noise under 3 MB", async () => {
  const canvas = createCanvas(1568, 1568);
  const pen = canvas.getContext("2d");
  const noise = pen.createImageData(1568, 1568);
  const bytes = createCipheriv("aes-128-ctr", Buffer.alloc(16), Buffer.alloc(16)).update(noise.data);
  noise.data.set(bytes.map((byte, at) => (at % 4 === 3 ? 255 : byte)));
  pen.putImageData(noise, 0, 0);
  const { mediaType, base64 } = await attach(await canvas.encode("jpeg", 100));
  expect(mediaType).toBe("image/jpeg");
  expect(Buffer.byteLength(base64, "base64")).toBeLessThan(3e6);
}, 60_000);

it("refuses SVG, damaged files and pixel bombs", async () => {
  const png = await wide("png");
  const bomb = Buffer.from(png);
  bomb.writeUInt32BE(100_000, 20);
  const cases: [Uint8Array, string][] = [
    [Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'), "not a PNG"],
    [Buffer.alloc(0), "not a PNG"],
    [png.subarray(0, 10), "damaged"],
    [Buffer.from(png).fill(0, 24, 60), "damaged"],
    [png.subarray(0, png.length / 2), "damaged"],
    [bomb, "megapixels"],
  ];
  for (const [bytes, reason] of cases) {
    const error = await attach(bytes).catch((thrown) => thrown);
    expect(error, `${bytes.length} bytes`).toBeInstanceOf(UserError);
    expect(error.message).toContain(reason);
  }
});

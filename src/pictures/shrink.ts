import { createCanvas, loadImage } from "@napi-rs/canvas";

const MAX_SIDE = 1568;
const MAX_PNG_BYTES = 1_000_000;

export async function shrink(bytes: Uint8Array): Promise<Uint8Array> {
  const image = await loadImage(bytes);
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  const fitted = (side: number): number => Math.max(1, Math.round(side * scale));
  const canvas = createCanvas(fitted(image.width), fitted(image.height));
  const pen = canvas.getContext("2d");
  // Providers differ on what lies behind a transparent pixel.
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await canvas.encode("png");
  // At this quality even pure noise stays under 3 MB.
  return png.length <= MAX_PNG_BYTES ? png : canvas.encode("jpeg", 80);
}

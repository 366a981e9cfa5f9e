export interface Header {
  mediaType: string;
  pixels: number;
  /** The decoder would make half a picture of half a file, with no error. */
  whole: boolean;
}

/** Read without decoding, so that a pixel bomb costs nothing. Throws a RangeError on a header that is cut short. */
export function headerOf(bytes: Uint8Array): Header | undefined {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const start = file.toString("latin1", 0, 16);
  const header = (format: string, pixels: number, whole: boolean): Header => ({
    mediaType: `image/${format}`,
    pixels,
    whole,
  });
  if (start.startsWith("\x89PNG"))
    return header("png", file.readUInt32BE(16) * file.readUInt32BE(20), file.includes("IEND"));
  if (/^GIF8[79]a/.test(start))
    return header("gif", file.readUInt16LE(6) * file.readUInt16LE(8), file.includes("003b", -1024, "hex"));
  if (/^RIFF.{4}WEBP/s.test(start))
    return header("webp", webpPixels(file, start.slice(12)), file.length >= file.readUInt32LE(4) + 8);
  if (!start.startsWith("\xff\xd8\xff")) return undefined;
  const frame = jpegFrame(file);
  return header(
    "jpeg",
    file.readUInt16BE(frame + 5) * file.readUInt16BE(frame + 7),
    file.includes("ffd9", frame, "hex"),
  );
}

function jpegFrame(file: Buffer): number {
  for (let at = 2; ; at += 2 + file.readUInt16BE(at + 2)) {
    while (file[at + 1] === 0xff) at++;
    const startsFrame = [0xffc0, 0xffc1, 0xffc2].includes(file.readUInt16BE(at));
    if (startsFrame) return at;
  }
}

function webpPixels(file: Buffer, chunk: string): number {
  if (chunk === "VP8X") return (file.readUIntLE(24, 3) + 1) * (file.readUIntLE(27, 3) + 1);
  if (chunk === "VP8 ") return (file.readUInt16LE(26) & 0x3fff) * (file.readUInt16LE(28) & 0x3fff);
  const bits = file.readUInt32LE(21);
  return ((bits & 0x3fff) + 1) * (((bits >> 14) & 0x3fff) + 1);
}

export interface Header {
  mediaType: string;
  pixels: number;
  /** The decoder would make half a picture of half a file, with no error. */
  whole: boolean;
}

const SIGNATURES = {
  PNG: /^\x89PNG/,
  JPEG: /^\xff\xd8\xff/,
  GIF: /^GIF8[79]a/,
  WebP: /^RIFF.{4}WEBP/s,
  AVIF: /^.{4}ftypavi[fs]/s,
  HEIC: /^.{4}ftyp(?:he[iv][cxms]|m[is]f1)/s,
  TIFF: /^(?:II\*\0|MM\0\*)/,
  BMP: /^BM.{4}\0{4}/s,
  Photoshop: /^8BPS\0/,
  "JPEG XL": /^(?:\xff\n|\0{3}\fJXL )/,
};

/** The picture format that a file's first bytes name, whether or not it can be decoded here. */
export function formatOf(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 16));
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start))?.[0];
}

/** Reads the size without decoding, so that a huge picture costs nothing. Throws a RangeError if the header is cut short. */
export function headerOf(bytes: Uint8Array): Header | undefined {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const format = formatOf(bytes);
  const header = (pixels: number, whole: boolean): Header => ({
    mediaType: `image/${format?.toLowerCase()}`,
    pixels,
    whole,
  });
  if (format === "PNG") return header(file.readUInt32BE(16) * file.readUInt32BE(20), file.includes("IEND"));
  if (format === "GIF") return header(file.readUInt16LE(6) * file.readUInt16LE(8), file.includes("003b", -1024, "hex"));
  if (format === "WebP")
    return header(webpPixels(file, file.toString("latin1", 12, 16)), file.length >= file.readUInt32LE(4) + 8);
  if (format !== "JPEG") return undefined;
  const frame = jpegFrame(file);
  return header(file.readUInt16BE(frame + 5) * file.readUInt16BE(frame + 7), file.includes("ffd9", frame, "hex"));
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

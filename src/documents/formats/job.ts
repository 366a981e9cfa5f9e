export interface RawDocument {
  name: string;
  bytes: Uint8Array;
  /** A Content-Type, with its charset if it has one. */
  mediaType?: string;
  /** Where a page came from. Its links are resolved against this. */
  url?: string;
}

export interface ReadDocument {
  title: string;
  text: string;
  /** Where in the text each page of a PDF starts. */
  pageStarts?: number[];
}

const FORMATS = "The formats that can be read are text, code, CSV, HTML, PDF, docx and xlsx.";
const MARKS: Record<string, string> = { ÿþ: "utf-16le", þÿ: "utf-16be", "ï»": "utf-8" };

/** The first bytes decide the format, since names and servers are often wrong about it. */
export async function run(raw: RawDocument): Promise<ReadDocument> {
  const start = Buffer.from(raw.bytes.subarray(0, 2048)).toString("latin1");
  if (/^\s*%PDF-/.test(start)) return (await import("./pdf.ts")).readPdf(raw.bytes);
  if (start.startsWith("PK\x03\x04")) return (await import("./office.ts")).readOffice(raw.bytes);
  if (start.startsWith("\xD0\xCF\x11\xE0"))
    throw new Error("It is an old Office file, or has a password. Save it as docx or xlsx, without a password.");
  const html = isHtml(raw, start);
  const declared = `${raw.mediaType} ${html ? start.match(/<meta[^>]+charset[^>]+>/i) : ""}`;
  const encoding = MARKS[start.slice(0, 2)] ?? /charset=["']?([\w-]+)/i.exec(declared)?.[1] ?? "utf-8";
  // Without `stream`, some versions of Node read Windows-1252 as Latin-1, and lose its quotes and its euro sign.
  const text = new TextDecoder(encoding).decode(raw.bytes, { stream: true }).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new Error(`It is not text, or is UTF-16 without a byte-order mark. ${FORMATS}`);
  // Whoever sent a file can save it again, but a page has to be taken as it is.
  if (!raw.url) refuseGarbled(text, encoding, raw.bytes);
  return html ? (await import("./html.ts")).readHtml(text, raw.url) : { title: "", text };
}

function isHtml({ name, mediaType, url }: RawDocument, start: string): boolean {
  if (mediaType?.startsWith("text/")) return mediaType.startsWith("text/html");
  if (mediaType?.startsWith("application/xhtml")) return true;
  return /\.x?html?$/i.test(name) || (url !== undefined && /^\s*<(!doctype html|html)/i.test(start));
}

function refuseGarbled(text: string, encoding: string, bytes: Uint8Array): void {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = text.slice(0, text.indexOf("\uFFFD")).split("\n").length;
    throw new Error(`Line ${line} is not ${encoding.toUpperCase()} text. Save it as UTF-8 (in Excel, "CSV UTF-8").`);
  }
}

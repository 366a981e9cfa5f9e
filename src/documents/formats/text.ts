import { isUtf8 } from "node:buffer";
import { decodeBuffer } from "encoding-sniffer";
import type { RawDocument } from "./job.ts";

const BYTE_ORDER_MARK_BYTES = 3;
/** Pages often declare their charset after long styles and scripts, and browsers still honour it. */
const DECLARATION_BYTES = 500_000;

/** Decodes a file. Only markup (HTML or XML) may declare its own encoding: in other text, a meta tag is just words. */
export function textOf({ bytes, mediaType, url }: RawDocument, isMarkup: boolean): string {
  const text = decodeBuffer(Buffer.from(bytes), {
    defaultEncoding: "utf-8",
    transportLayerEncodingLabel: mediaType?.match(/charset=["']?([\w-]+)/i)?.[1],
    maxBytes: isMarkup ? DECLARATION_BYTES : BYTE_ORDER_MARK_BYTES,
  }).replace(/\r\n?/g, "\n");
  const lineOf = (character: string): number => text.slice(0, text.indexOf(character)).split("\n").length;
  if (text.includes("\0")) {
    throw new Error(
      `It is not text, or is UTF-16 without a byte-order mark: line ${lineOf("\0")} has a NUL byte. Save it as UTF-8 text, CSV, HTML, PDF, docx, xlsx or eml.`,
    );
  }
  // Whoever sent a file can save it again, but a page has to be taken as it is.
  if (!url && text.includes("\uFFFD") && !isUtf8(bytes)) {
    throw new Error(`Line ${lineOf("\uFFFD")} is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").`);
  }
  return text;
}

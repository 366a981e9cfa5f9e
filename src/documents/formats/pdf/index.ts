import { fileURLToPath } from "node:url";
import { getDocumentProxy, getMeta } from "unpdf";
import type { ReadDocument } from "../job.ts";
import { linesOf } from "./lines.ts";
import { withoutMargins } from "./margins.ts";

const MAX_PAGES = 1000;
/** Many Chinese, Japanese and Korean PDFs name a standard character map without including it. PDF.js wants a final "/". */
const CHARACTER_MAPS = `${fileURLToPath(new URL("dist/app/cmaps", import.meta.resolve("threadwright/package.json")))}/`;
/** A scan is large, and has no more text than a scanning app's stamp. */
const SCAN_PAGE = { bytes: 50_000, characters: 60 };

export async function readPdf(bytes: Uint8Array): Promise<ReadDocument> {
  const options = { maxImageSize: 1, cMapUrl: CHARACTER_MAPS, cMapPacked: true };
  // PDF.js refuses a Buffer.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((cause: Error) => {
    if (cause.name === "PasswordException") throw new Error("It is an encrypted PDF. Save a copy without a password.");
    throw new Error("It is a damaged or incomplete PDF. Export it again.");
  });
  try {
    if (pdf.numPages > MAX_PAGES) throw new Error(`It has ${pdf.numPages} pages. The limit is ${MAX_PAGES}: split it.`);
    const { info } = await getMeta(pdf);
    if (info.IsCollectionPresent) throw new Error("It is a PDF portfolio. Send the files inside it one by one.");
    if (info.IsXFAPresent && !info.IsAcroFormPresent)
      throw new Error("It is an XFA form, which only Adobe Reader shows. Print it to a new PDF from there.");
    const lines = [];
    for (let number = 1; number <= pdf.numPages; number++) lines.push(await linesOf(await pdf.getPage(number)));
    const { pages, margins } = withoutMargins(lines);
    refuseUnreadable(pages.join(""));

    // Pages are not labelled, because a sentence that runs over two must still be found when it is quoted.
    let text = "";
    const pageStarts = pages.map((page, at) => {
      const start = text ? text.length + 2 : 0;
      text += `${text && "\n\n"}${page || `(Page ${at + 1} has no text. It may be a scan.)`}`;
      return start;
    });
    if (bytes.length / pages.length > SCAN_PAGE.bytes && pages.every(({ length }) => length < SCAN_PAGE.characters))
      text += "\n\n(It has very little text. If it is a scan, run it through OCR first.)";
    if (margins.length) text += `\n\nHeaders and footers:\n${margins.join("\n")}`;
    return { title: String(info.Title ?? "").replace(/^untitled$/i, ""), text, pageStarts };
  } finally {
    await pdf.destroy();
  }
}

function refuseUnreadable(text: string): void {
  if (!text) throw new Error("It is a PDF without text, probably a scan. Run it through OCR first.");
  const visible = text.replace(/\s/g, "");
  if (visible.replace(/[\p{Cc}\p{Co}\uFFFD]/gu, "").length < visible.length * 0.7)
    throw new Error("Its fonts do not say which letters they draw. Run it through OCR first.");
}

import { extractText, getDocumentProxy, getMeta } from "unpdf";
import type { ReadDocument } from "./job.ts";

const MAX_PAGES = 1000;

export async function readPdf(bytes: Uint8Array): Promise<ReadDocument> {
  // PDF.js refuses a Buffer.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { maxImageSize: 1 }).catch((cause: Error) => {
    if (cause.name === "PasswordException") throw new Error("It is an encrypted PDF. Save a copy without a password.");
    throw new Error("It is a damaged or incomplete PDF. Export it again.");
  });
  try {
    if (pdf.numPages > MAX_PAGES) throw new Error(`It has ${pdf.numPages} pages. The limit is ${MAX_PAGES}: split it.`);
    const pages = (await extractText(pdf)).text.map((page) => page.trim());
    if (!pages.some(Boolean)) throw new Error("It is a PDF without text, probably a scan. Run it through OCR first.");
    // Pages are not labelled, because a sentence that runs over two must still be found when it is quoted.
    let text = "";
    const pageStarts = pages.map((page, at) => {
      const start = text ? text.length + 2 : 0;
      text += `${text && "\n\n"}${page || `(Page ${at + 1} has no text. It may be a scan.)`}`;
      return start;
    });
    return { title: String((await getMeta(pdf)).info.Title ?? "").replace(/^untitled$/i, ""), text, pageStarts };
  } finally {
    await pdf.destroy();
  }
}

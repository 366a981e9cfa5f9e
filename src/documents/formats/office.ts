import { type UnzipFileInfo, unzipSync } from "fflate";
import type { ReadDocument } from "./job.ts";

const MAX_UNPACKED_MB = 100;
const NO_RESULT = /<c [^<>]*t="e"|(?<!t="str")><f>[^<]*<\/f>(<v ?\/>|<v><\/v>)?<\/c>/;

export async function readOffice(bytes: Uint8Array): Promise<ReadDocument> {
  const entries = entriesOf(bytes);
  // An archive that lies about its size meets the isolate's memory cap instead.
  if (entries.reduce((sum, entry) => sum + entry.originalSize, 0) > MAX_UNPACKED_MB * 2 ** 20)
    throw new Error(`It unpacks to more than the limit of ${MAX_UNPACKED_MB} MB. Send the part that matters.`);
  const has = (part: RegExp): boolean => entries.some(({ name }) => part.test(name));
  const read = has(/^word\/document\d*\.xml$/) ? readWord : has(/^xl\/workbook\.xml$/) ? readWorkbook : undefined;
  if (!read) throw new Error("It is a zip archive, and not docx or xlsx. Unpack it, or save it as PDF, docx or xlsx.");
  const text = await read(Buffer.from(bytes)).catch((cause: Error) => {
    throw new Error(`It seems damaged (${cause.message.slice(0, 100)}). Open it and save it again.`);
  });
  return { title: "", text };
}

function entriesOf(bytes: Uint8Array): UnzipFileInfo[] {
  const entries: UnzipFileInfo[] = [];
  try {
    // The filter sees every entry and accepts none, so nothing is unpacked.
    unzipSync(bytes, { filter: (entry) => entries.push(entry) < 0 });
  } catch {
    throw new Error("It is damaged or incomplete. Save it again.");
  }
  return entries;
}

async function readWord(buffer: Buffer): Promise<string> {
  const [{ default: mammoth }, { markdownOf }] = await Promise.all([import("mammoth"), import("./html.ts")]);
  const convertImage = mammoth.images.imgElement(async () => ({ src: "" }));
  return markdownOf((await mammoth.convertToHtml({ buffer }, { convertImage })).value);
}

/** Each sheet as CSV, which takes fewer tokens than a Markdown table. */
async function readWorkbook(buffer: Buffer): Promise<string> {
  const { default: readSheets } = await import("read-excel-file/node");
  const sheets = (await readSheets(buffer)).map(({ sheet, data }) => {
    const rows = data.map((row) => row.map(cellText).join(","));
    return `## Sheet: ${sheet}\n${rows.join("\n") || "(empty)"}`;
  });
  // An error, or a formula that a script wrote and nothing worked out, would pass for an empty cell.
  const xml = Object.values(unzipSync(buffer, { filter: ({ name }) => name.startsWith("xl/worksheets/") }));
  if (xml.some((sheet) => NO_RESULT.test(Buffer.from(sheet).toString("latin1"))))
    sheets.unshift("(Some cells appear empty because they hold an error, or a formula with no saved result.)");
  return sheets.join("\n\n");
}

function cellText(value: unknown): string {
  // Excel shows 15 digits, and stores a time as a fraction of a day counted from the end of 1899.
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  if (value instanceof Date) {
    const [day = "", time = ""] = new Date(Math.round(value.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
    return day === "1899-12-30" ? time : time === "00:00:00" ? day : `${day} ${time}`;
  }
  const text = String(value ?? "");
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

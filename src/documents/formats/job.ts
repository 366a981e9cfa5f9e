// Decides a file's format, and hands it to that format's reader, which is loaded only when it is needed.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: The signatures of binary formats are made of them.
import { partsOf as cut } from "../../core/parts.ts";
import { partsOf } from "./office/archive.ts";
import { textOf } from "./text.ts";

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
  /** The later parts of a long text. */
  rest?: string[];
  /** Where in the text each page of a PDF starts. */
  pageStarts?: number[];
  /** The day on which a page was published, as YYYY-MM-DD. */
  date?: string;
  /** The address to which a page sends its reader with a meta refresh. */
  redirect?: string;
}

interface Clues extends RawDocument {
  /** The first bytes, one character each. */
  start: string;
  /** The names of the files inside a zip archive. */
  parts: string[];
}

type Test = (file: Clues) => boolean;
type Format = { is: Test } & ({ read(raw: RawDocument): Promise<ReadDocument> } | { refusal: string });

const ZIP = /^PK(?:\x03\x04|\x05\x06)/;
const OLD_OFFICE = /^\xD0\xCF\x11\xE0/;

function begins(pattern: RegExp): Test {
  return ({ start }) => pattern.test(start);
}

function zipWith(pattern: RegExp): Test {
  return ({ parts }) => parts.some((part) => pattern.test(part));
}

/** Office's older container holds named streams, and their names tell what is inside. */
function oldOfficeWith(stream: string): Test {
  return ({ start, bytes }) => OLD_OFFICE.test(start) && Buffer.from(bytes).includes(stream, 0, "utf16le");
}

/** The first format that fits is used. Content counts before names, because names and servers are often wrong. */
const FORMATS: Format[] = [
  { is: isPdf, read: async ({ bytes }) => (await import("./pdf/index.ts")).readPdf(bytes) },
  {
    is: zipWith(/^word\/document\d*\.xml$/),
    read: async ({ bytes }) => (await import("./office/docx.ts")).readDocx(bytes),
  },
  {
    is: zipWith(/^xl\/workbook\.xml$/),
    read: async ({ bytes }) => (await import("./office/xlsx.ts")).readXlsx(bytes),
  },
  { is: zipWith(/^xl\/workbook\.bin$/), refusal: "It is a binary Excel workbook (xlsb). Save it as xlsx." },
  {
    is: zipWith(/^ppt\/presentation\.xml$/),
    read: async ({ bytes }) => (await import("./office/pptx.ts")).readPptx(bytes),
  },
  {
    is: zipWith(/^META-INF\/manifest\.xml$/),
    refusal: "It is an OpenDocument file (odt, ods or odp). Save it as docx, xlsx, pptx or PDF.",
  },
  {
    is: zipWith(/(?:^|\/)Index(?:\.zip|\/Document\.iwa)$/),
    refusal: "It is a Pages, Numbers or Keynote file. Export it as docx, xlsx, pptx or PDF.",
  },
  { is: zipWith(/^META-INF\/container\.xml$/), refusal: "It is an EPUB book. Convert it to PDF or text." },
  { is: begins(ZIP), refusal: "It is a zip archive. Unpack it, and send the files that matter." },
  {
    is: begins(/^(?:\x1F\x8B|7z\xBC\xAF|Rar!\x1A|\xFD7zXZ|BZh\d1AY|\x28\xB5\x2F\xFD|.{257}ustar[\0 ])/s),
    refusal: "It is an archive or a compressed file. Unpack it, and send the files that matter.",
  },
  { is: oldOfficeWith("EncryptedPackage"), refusal: "It is an Office file with a password. Save a copy without one." },
  { is: oldOfficeWith("__substg1.0_"), refusal: "It is an Outlook message (msg). Save it as eml or PDF." },
  {
    is: begins(OLD_OFFICE),
    refusal: "It is an old Office file (doc, xls or ppt). Save it as docx, xlsx, pptx or PDF.",
  },
  {
    is: (file) => !isSourceCode(file) && file.start.startsWith("{\\rtf"),
    refusal: "It is in Rich Text Format (rtf). Save it as docx, PDF or plain text.",
  },
  {
    is: begins(/^(?:\x89PNG|\xFF\xD8\xFF|GIF8[79]a|RIFF.{4}WEBP|II\*\0|MM\0\*|\0.{3}ftyp(?:hei|mif|avi))/s),
    refusal: "It is a picture, not text. To have it looked at, attach it as PNG, JPEG, GIF or WebP.",
  },
  {
    is: begins(/^(?:ID3[\x02-\x04]|OggS\0|fLaC|RIFF.{4}(?:WAVE|AVI )|\0.{3}ftyp|\x1A\x45\xDF\xA3)/s),
    refusal: "It is sound or video, not text. Send a transcript.",
  },
  { is: isEmail, read: async ({ bytes }) => (await import("./email.ts")).readEmail(bytes, readWhole) },
  { is: isHtml, read: async (raw) => (await import("./html/index.ts")).readHtml(textOf(raw, true), raw.url) },
];

export async function run(raw: RawDocument): Promise<ReadDocument> {
  const document = await readWhole(raw);
  const [text, ...rest] = cut(document.text);
  return rest.length > 0 ? { ...document, text, rest } : document;
}

async function readWhole(raw: RawDocument): Promise<ReadDocument> {
  const start = Buffer.from(raw.bytes.subarray(0, 4096)).toString("latin1");
  const clues = { ...raw, start, parts: ZIP.test(start) ? partsOf(raw.bytes) : [] };
  const format = FORMATS.find(({ is }) => is(clues));
  if (!format) return { title: "", text: textOf(raw, start.startsWith("<?xml")) };
  if ("refusal" in format) throw new Error(format.refusal);
  return format.read(raw);
}

/** A file that the model asks for as plain text is given as it is, so that it can be edited and written back. */
function isSourceCode({ mediaType, url }: Clues): boolean {
  return !url && mediaType === "text/plain";
}

/** PDF viewers accept stray bytes before the signature, which some servers put there. */
function isPdf({ start, name, mediaType }: Clues): boolean {
  const isSaidToBe = /\.pdf$/i.test(name) || mediaType?.startsWith("application/pdf") === true;
  return (isSaidToBe ? /%PDF-/ : /^\s*%PDF-/).test(start);
}

/** A page saved as a single file (mht) has the same format as an email. */
function isEmail(file: Clues): boolean {
  if (isSourceCode(file) || !/^(?:\xEF\xBB\xBF)?(?:From |[\w-]+:)/.test(file.start)) return false;
  const [headers = ""] = file.start.split(/\r?\n\r?\n/, 1);
  if (file.start.startsWith("From ") && !/\.eml$/i.test(file.name)) return false;
  return (
    /\.(?:eml|mht|mhtml)$/i.test(file.name) ||
    /^message\/rfc822/.test(file.mediaType ?? "") ||
    /^MIME-Version:/im.test(headers)
  );
}

/** Many web applications export HTML under the name of a Word or Excel file. */
function isHtml({ name, mediaType, url, start }: Clues): boolean {
  if (/^(?:text\/|application\/xhtml)/.test(mediaType ?? "")) return /^\w+\/x?html/.test(mediaType ?? "");
  const looksLikeHtml = /^[^<\w]*<(?:!doctype html|html|head|meta|table)/i.test(start);
  return /\.x?html?$/i.test(name) || (looksLikeHtml && (url !== undefined || /\.(?:xls|doc)$/i.test(name)));
}

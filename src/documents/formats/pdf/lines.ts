// The lines of a PDF's page, with what people have filled in or written on it.
import type { getDocumentProxy } from "unpdf";

type PdfPage = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

export interface Line {
  text: string;
  /** The distance of its baseline from the top of the page, as a share of the page's height. */
  top: number;
  /** The size of its letters, in the same measure. */
  size: number;
}

/** The fields of PDF.js's annotations that are read here. */
interface Annotation {
  subtype: string;
  rect: [number, number, number, number];
  contentsObj?: { str: string };
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  options?: { exportValue: string; displayValue: string }[];
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  password?: boolean;
  hidden?: boolean;
}

/** In the order in which they are drawn, which keeps the columns of a page apart. */
export async function linesOf(page: PdfPage): Promise<Line[]> {
  const viewport = page.getViewport({ scale: 1 });
  const topOf = (x: number, y: number): number => viewport.convertToViewportPoint(x, y)[1] / viewport.height;
  const lines: Line[] = [];
  let line: Line | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item)) continue;
    const [top, size] = [topOf(item.transform[4], item.transform[5]), item.height / viewport.height];
    if (!line && item.str.trim()) {
      line = { text: "", top, size };
      lines.push(line);
    }
    // Without this, 10³ would be read as 103, and a footnote's mark would join the number before it.
    const isRaised = line && line.top - top > line.size / 4 && line.top - top < line.size && size < line.size * 0.85;
    if (line) line.text += isRaised && /^[-−+]?[\d, ]+$/.test(item.str) ? superscript(item.str) : item.str;
    if (item.hasEOL) line = undefined;
  }

  const comments: Line[] = [];
  for (const annotation of (await page.getAnnotations()) as Annotation[]) {
    const text = annotation.subtype === "Widget" ? fieldText(annotation) : commentText(annotation);
    if (!text) continue;
    const [left, bottom, right, upper] = annotation.rect;
    const top = topOf((left + right) / 2, (bottom + upper) / 2);
    // An answer goes beside its question, which is on the same level or just above.
    const distance = (other: Line): number =>
      Math.abs(other.top - other.size / 2 - top) * (other.top - other.size > top ? 3 : 1);
    const [nearest] = lines.toSorted((a, b) => distance(a) - distance(b));
    if (nearest && /Widget|FreeText/.test(annotation.subtype)) nearest.text += ` ${text}`;
    else comments.push({ text, top, size: 0 });
  }
  page.cleanup();
  return [...lines, ...comments];
}

function superscript(text: string): string {
  return text.replace(/[-−+\d]/g, (sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻".charAt("0123456789+-−".indexOf(sign)));
}

function fieldText(field: Annotation): string {
  const { fieldValue, options = [], checkBox, radioButton, exportValue, buttonValue } = field;
  const label = field.alternativeText || field.fieldName;
  if (field.password || field.hidden) return "";
  if (checkBox) return `[${label}: ${fieldValue === exportValue && fieldValue !== "Off" ? "ticked" : "not ticked"}]`;
  if (radioButton) return fieldValue && fieldValue === buttonValue ? `[${label}: chosen (${buttonValue})]` : "";
  const values = [fieldValue ?? []]
    .flat()
    .map((value) => options.find((one) => one.exportValue === value)?.displayValue ?? value);
  const answer = values.join(", ").replace(/\s+/g, " ").trim();
  return answer && `[${label}: ${answer}]`;
}

/** A popup repeats the text of its comment, and a link's text is only a description of it. */
function commentText({ subtype, contentsObj }: Annotation): string {
  const text = contentsObj?.str.replace(/\s+/g, " ").trim();
  return text && subtype !== "Popup" && subtype !== "Link"
    ? `[${subtype === "FreeText" ? "" : "Comment: "}${text}]`
    : "";
}

import type { ReadDocument } from "../job.ts";
import { type Archive, type Relationship, relationshipsOf, unpack, xmlAt } from "./archive.ts";
import { equationText } from "./equations.ts";
import { numberFormat } from "./number-format.ts";
import { childOf, eachElement, elementsIn, type XmlElement } from "./xml.ts";

const PRESENTATION = "ppt/presentation.xml";
/** These placeholders repeat on every slide. */
const FURNITURE = ["sldNum", "dt", "ftr", "hdr", "sldImg"];

/** A PowerPoint file as Markdown: each slide's text, tables and charts, and then its speaker's notes and comments. */
export function readPptx(bytes: Uint8Array): ReadDocument {
  const archive = unpack(bytes);
  const parts = relationshipsOf(archive, PRESENTATION);
  // The parts' names keep the order in which the slides were made. A slide's `r:id` hides its `id`, or the reverse.
  const listed = xmlAt(archive, PRESENTATION).replace(/ id=["']\d+["']/g, "");
  const paths = elementsIn(listed, "sldId").flatMap(({ attributes }) =>
    attributes.id ? [parts.find(({ id }) => id === attributes.id)?.path] : [],
  );
  const slides = paths.map((path) => slideAt(archive, path ?? ""));
  const hasPictures = slides.some((slide) => slide.hasPictures);
  if (hasPictures && slides.every(({ title, blocks }) => !title && blocks.length === 0))
    throw new Error("It has pictures but no text. Run it through OCR, or attach the pictures.");
  const sections = slides.flatMap(({ title, hidden, blocks }, at) => [
    `## Slide ${at + 1}${hidden ? " (hidden)" : ""}${title && `: ${title}`}`,
    ...blocks,
  ]);
  if (hasPictures) sections.push("(Its pictures and embedded files are not read.)");
  return { title: "", text: sections.join("\n\n") };
}

function slideAt(
  archive: Archive,
  path: string,
): { title: string; hidden: boolean; hasPictures: boolean; blocks: string[] } {
  const [slide] = elementsIn(xmlAt(archive, path), "sld");
  const parts = relationshipsOf(archive, path);
  const xmlOf = (wanted: string): string[] =>
    parts.filter(({ type }) => type === wanted).map((part) => xmlAt(archive, part.path));
  const shapes = within(slide, "sp", "tbl");
  const heading = shapes.find((shape) => /title$/i.test(roleOf(shape)) && roleOf(shape) !== "subTitle");
  const notes = textOf(
    xmlOf("notesSlide").flatMap((xml) => elementsIn(xml, "sp")),
    [],
  );
  const blocks = [
    ...shapes
      .filter((shape) => shape !== heading)
      .map((shape) => (shape.name === "tbl" ? tableOf(shape, parts) : textOf([shape], parts))),
    ...xmlOf("diagramData").map((xml) => textOf(elementsIn(xml, "pt"), [])),
    ...xmlOf("chart").map(chartOf),
    notes && `Speaker's notes: ${notes}`,
    ...xmlOf("comments")
      .flatMap((xml) => elementsIn(xml, "cm"))
      .map((comment) => `Comment: ${childOf(comment, "text")?.text ?? textOf([comment], [])}`),
  ];
  return {
    title: oneLine(textOf(heading ? [heading] : [], parts)),
    hidden: /^(?:0|false)$/.test(slide?.attributes.show ?? ""),
    hasPictures: within(slide, "pic", "oleObj").length > 0,
    blocks: blocks.filter(Boolean),
  };
}

/** The outermost descendants with these names. The second copy of a drawing, for older programs, is left out. */
function within(element: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return (element?.children ?? []).flatMap((child) =>
    names.includes(child.name) ? [child] : child.name === "Fallback" ? [] : within(child, ...names),
  );
}

function roleOf(shape: XmlElement): string {
  return childOf(shape, "nvSpPr", "nvPr", "ph")?.attributes.type ?? "";
}

/** A line for each paragraph, indented by its level in the outline. */
function textOf(shapes: XmlElement[], parts: Relationship[]): string {
  const paragraphs = shapes.flatMap((shape) => (FURNITURE.includes(roleOf(shape)) ? [] : within(shape, "p")));
  const lines = paragraphs.flatMap((paragraph) => {
    const runs = within(paragraph, "r", "fld", "br", "oMath").map((run) => runText(run, parts));
    const level = Math.min(Number(childOf(paragraph, "pPr")?.attributes.lvl ?? 0), 8);
    const text = runs.join("").trim();
    return text ? `${level > 0 ? `${"  ".repeat(level - 1)}- ` : ""}${text}` : [];
  });
  return lines.join("\n");
}

function runText(run: XmlElement, parts: Relationship[]): string {
  if (run.name === "br") return "\n";
  if (run.name === "oMath") return equationText(run);
  const text = childOf(run, "t")?.text ?? "";
  const link = parts.find(({ id }) => id === childOf(run, "rPr", "hlinkClick")?.attributes.id)?.path;
  return link?.startsWith("http") && text.trim() && !text.includes(link) ? `[${text}](${link})` : text;
}

function tableOf(table: XmlElement, parts: Relationship[]): string {
  return markdownTable(within(table, "tr").map((row) => within(row, "tc").map((cell) => textOf([cell], parts))));
}

/** A chart keeps a copy of the values that it shows. They become a table with a row for each series and point. */
function chartOf(xml: string): string {
  let title = "";
  const rows: string[][] = [];
  eachElement(xml, ["chart"], (chart) => {
    title = oneLine(
      textOf(
        chart.children.filter(({ name }) => name === "title"),
        [],
      ),
    );
    for (const series of within(chart, "ser")) {
      const name = within(childOf(series, "tx"), "v")[0]?.text ?? "";
      const labels = pointsOf(childOf(series, "cat") ?? childOf(series, "xVal"));
      for (const [index, value] of pointsOf(childOf(series, "val") ?? childOf(series, "yVal")))
        rows.push([name, labels.get(index) ?? "", value]);
    }
  });
  return rows.length > 0
    ? `Chart${title && `: ${title}`}\n${markdownTable([["Series", "Point", "Value"], ...rows])}`
    : "";
}

/** The values of one axis by their positions, with dates and percentages as the chart shows them. */
function pointsOf(axis: XmlElement | undefined): Map<string | undefined, string> {
  const code = within(axis, "formatCode")[0]?.text;
  const format = code === undefined ? undefined : numberFormat(code, false);
  // Of several levels of labels, the first is the innermost.
  return new Map(
    within(within(axis, "lvl")[0] ?? axis, "pt").map((point) => {
      const text = childOf(point, "v")?.text ?? "";
      return [point.attributes.idx, format && text && Number.isFinite(Number(text)) ? format(Number(text)) : text];
    }),
  );
}

function markdownTable(rows: string[][]): string {
  const lines = rows.map((row) => `| ${row.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`);
  if (rows[0]) lines.splice(1, 0, `|${" --- |".repeat(rows[0].length)}`);
  return lines.join("\n");
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

import * as word from "docx";
import type { Block, Picture, Table } from "../outline.ts";
import {
  COLORS,
  columnWidths,
  fitted,
  type Paper,
  paperFor,
  placeholder,
  type Report,
  runsLeftwards,
} from "../page.ts";
import { type Span, textOf } from "../spans.ts";

/** Word measures in twentieths of a point, and sizes text in halves. */
const TWIPS = 20;
const INDENT = 18 * TWIPS;
const CELL = { size: 19, padding: 5, pointsACharacter: 5.2 };
const MONOSPACE = "Consolas";
const BULLETS = ["•", "–"];

type Element = word.Paragraph | word.Table;

interface Writing {
  report: Report;
  paper: Paper;
  /** Each list has a numbering of its own, so that it counts from its own start. */
  numberings: word.INumberingOptions["config"][number][];
}

/** Where a block stands: how many lists and quotes are around it, and the paragraph style that they give it. */
interface Within {
  depth: number;
  style?: string;
}

const hex = (color: string): string => color.slice(1);
const line = (color: string, size: number, space = 0): word.IBorderOptions => ({
  style: "single",
  color: hex(color),
  size,
  space,
});
const fill = (color: string): word.IShadingAttributesProperties => ({ type: "clear", fill: hex(color) });

function heading(
  size: number,
  before: number,
  outlineLevel: number,
  color = COLORS.accent,
): word.IBaseParagraphStyleOptions {
  const paragraph = { keepNext: true, outlineLevel, spacing: { before, after: 90 } };
  return { run: { size, bold: true, color: hex(color) }, paragraph };
}

function style(
  name: string,
  run: word.IRunStylePropertiesOptions,
  paragraph: word.IParagraphStylePropertiesOptions,
): word.IParagraphStyleOptions {
  return { id: name, name, basedOn: "Normal", run, paragraph };
}

/** A border in the colour of the ground is how a paragraph gets padding. */
const PADDED = Object.fromEntries(["top", "left", "bottom", "right"].map((side) => [side, line(COLORS.tint, 4, 4)]));

const STYLES: word.IStylesOptions = {
  default: {
    document: {
      run: { font: "Calibri", size: 22, color: hex(COLORS.ink) },
      paragraph: { spacing: { after: 130, line: 264, lineRule: "auto" } },
    },
    title: {
      run: { size: 40, bold: true, color: hex(COLORS.accent) },
      paragraph: { spacing: { after: 80, line: 228, lineRule: "auto" } },
    },
    heading1: heading(29, 320, 0),
    heading2: heading(24, 240, 1),
    heading3: heading(22, 200, 2, COLORS.ink),
    listParagraph: { paragraph: { spacing: { after: 70 } } },
    hyperlink: { run: { color: hex(COLORS.link) } },
  },
  paragraphStyles: [
    { id: "Normal", name: "Normal", quickFormat: true },
    style("Subtitle", { color: hex(COLORS.muted) }, {}),
    style("Quote", { color: hex(COLORS.muted), size: 21 }, { border: { left: line(COLORS.rule, 18, 10) } }),
    style(
      "Code",
      { font: MONOSPACE, size: 18 },
      { shading: fill(COLORS.tint), border: PADDED, spacing: { after: 200, line: 240, lineRule: "auto" } },
    ),
    style("Cell", { size: CELL.size }, { spacing: { after: 0, line: 240, lineRule: "auto" } }),
    style("Caption", { color: hex(COLORS.muted), size: 18 }, { alignment: "center" }),
    style("Bibliography", { size: 19 }, { indent: { left: 480, hanging: 480 }, spacing: { after: 60 } }),
    style("Footer", { color: hex(COLORS.muted), size: 17 }, { alignment: "right" }),
  ],
};

export function write(report: Report): Promise<Uint8Array> {
  const { title, titled, subtitle } = report;
  const paper = paperFor(report);
  const writing: Writing = { report, paper, numberings: [] };
  const underlined = { border: { bottom: line(COLORS.accent, 10, 8) }, spacing: { after: 260 } };
  const head = [
    paragraph([{ text: title }], { heading: "Title", ...(!subtitle && underlined) }),
    ...(subtitle ? [paragraph([{ text: subtitle }], { style: "Subtitle", ...underlined })] : []),
  ];
  const body = report.blocks.flatMap((block) => elementsOf(block, writing, { depth: 0 }));
  const pages = new word.TextRun({ children: [word.PageNumber.CURRENT, " / ", word.PageNumber.TOTAL_PAGES] });
  const [width = 0, height = 0] = [paper.width * TWIPS, paper.height * TWIPS].sort((a, b) => a - b);
  const margin = paper.margin * TWIPS;
  const section: word.ISectionOptions = {
    properties: {
      page: {
        size: { width, height, orientation: paper.width > paper.height ? "landscape" : "portrait" },
        margin: { top: margin, right: margin, bottom: margin, left: margin, footer: margin / 2 },
      },
    },
    footers: { default: new word.Footer({ children: [new word.Paragraph({ style: "Footer", children: [pages] })] }) },
    children: [...(titled ? head : []), ...body],
  };
  const numbering = { config: writing.numberings };
  const author = { creator: "Threadwright", lastModifiedBy: "Threadwright" };
  return word.Packer.toBuffer(new word.Document({ title, ...author, styles: STYLES, numbering, sections: [section] }));
}

function elementsOf(block: Block, writing: Writing, { depth, style }: Within): Element[] {
  const indent = depth > 0 ? { left: depth * INDENT } : undefined;
  const room = writing.paper.width - 2 * writing.paper.margin - (depth * INDENT) / TWIPS;
  const inside = (blocks: Block[], style: string): Element[] =>
    blocks.flatMap((inner) => elementsOf(inner, writing, { depth: depth + 1, style }));
  switch (block.kind) {
    case "heading":
      return [paragraph(block.spans, { heading: `Heading${block.level}`, indent })];
    case "paragraph":
      return [paragraph(block.spans, { style, indent, widowControl: true })];
    case "list": {
      const reference = `list-${writing.numberings.length}`;
      const mark =
        block.start === undefined
          ? ({ format: "bullet", text: BULLETS[depth % 2] } as const)
          : ({ format: "decimal", text: "%1.", start: block.start } as const);
      const hanging = { paragraph: { indent: { left: (depth + 1) * INDENT, hanging: INDENT } } };
      writing.numberings.push({ reference, levels: [{ level: 0, ...mark, style: hanging }] });
      return block.items.flatMap(([lead, ...rest]) => [
        paragraph(lead?.kind === "paragraph" ? lead.spans : [], { numbering: { reference, level: 0 } }),
        ...inside(rest, "ListParagraph"),
      ]);
    }
    case "quote":
      return inside(block.blocks, "Quote");
    case "code":
      return [paragraph([{ text: block.text }], { style: "Code", indent, bidirectional: false })];
    case "source": {
      const label = new word.TextRun({ children: [`[${block.number}]`, new word.Tab()] });
      // The library's own Bookmark gives every bookmark the same id, which the format forbids.
      const [start, end] = [
        new word.BookmarkStart(`source_${block.number}`, block.number),
        new word.BookmarkEnd(block.number),
      ];
      const children = [start, label, end, ...block.spans.map((span) => runOf(span))];
      return [new word.Paragraph({ style: "Bibliography", children })];
    }
    case "rule":
      return [
        new word.Paragraph({ border: { bottom: line(COLORS.rule, 6) }, spacing: { line: 120, lineRule: "auto" } }),
      ];
    case "table":
      // Word joins two tables that have no paragraph between them.
      return [
        table(block, room, depth * INDENT),
        new word.Paragraph({ spacing: { after: 0, line: 160, lineRule: "auto" } }),
      ];
    case "picture":
      return picture(block, writing, room);
  }
}

function paragraph(spans: Span[], options: word.IParagraphOptions, color?: string): word.Paragraph {
  const bidirectional = runsLeftwards(textOf(spans)) || undefined;
  return new word.Paragraph({ bidirectional, ...options, children: spans.map((span) => runOf(span, color)) });
}

function runOf({ text, bold, italic, strike, code, href, source, warning }: Span, color?: string): word.ParagraphChild {
  const options: word.IRunOptions = {
    bold,
    italics: italic,
    strike,
    color,
    rightToLeft: runsLeftwards(text) || undefined,
    ...(code && { font: MONOSPACE, size: 19, shading: fill(COLORS.tint), color: hex(COLORS.ink) }),
    ...((href || source) && { style: "Hyperlink" }),
    ...(source && { size: 17 }),
    ...(warning && { color: hex(COLORS.warning), shading: fill(COLORS.highlight) }),
  };
  const lines = text.replaceAll("\t", " ").split("\n");
  const children = lines.flatMap((one, at) => (at > 0 ? [new word.CarriageReturn(), one] : [one]));
  const run = new word.TextRun({ ...options, children });
  if (source) return new word.InternalHyperlink({ anchor: `source_${source}`, children: [run] });
  return href ? new word.ExternalHyperlink({ link: href, children: [run] }) : run;
}

function table(block: Table, room: number, indent: number): word.Table {
  const widthOf = (spans: Span[]): number => textOf(spans).length * CELL.pointsACharacter + 2 * CELL.padding;
  const widths = columnWidths(block, room, widthOf).map((points) => Math.round(points * TWIPS));
  const rows = [block.header, ...block.rows].map((cells, row) => {
    const isHeader = row === 0;
    const children = cells.map((cell, column) => {
      const spans = isHeader ? cell.map((span) => ({ ...span, bold: true })) : cell;
      const options = { style: "Cell", alignment: block.align[column], keepNext: isHeader || undefined };
      return new word.TableCell({
        width: { size: widths[column] ?? 0, type: "dxa" },
        shading: row % 2 ? undefined : fill(isHeader ? COLORS.accent : COLORS.tint),
        children: [paragraph(spans, options, isHeader ? "FFFFFF" : undefined)],
      });
    });
    // A row that may be taller than a page has to be free to split.
    const cantSplit = cells.every((cell, column) => widthOf(cell) * TWIPS < (widths[column] ?? 0) * 12);
    return new word.TableRow({ children, cantSplit, tableHeader: isHeader || undefined });
  });
  const [rule, padding] = [line(COLORS.rule, 4), CELL.padding * TWIPS];
  return new word.Table({
    rows,
    layout: "fixed",
    columnWidths: widths,
    width: { size: Math.round(room * TWIPS), type: "dxa" },
    indent: { size: indent, type: "dxa" },
    margins: { top: 70, bottom: 70, left: padding, right: padding },
    borders: { ...word.TableBorders.NONE, bottom: rule, insideHorizontal: rule },
  });
}

function picture(block: Picture, { report, paper }: Writing, room: number): Element[] {
  const bitmap = report.pictures.get(block.path);
  if (!bitmap) return [paragraph(placeholder(block), {})];
  const { width, height } = fitted(bitmap, room, paper);
  const image = new word.ImageRun({
    type: bitmap.type === "png" ? "png" : "jpg",
    data: bitmap.bytes,
    transformation: { width: width / 0.75, height: height / 0.75 },
    altText: { name: block.caption || "Picture", description: block.caption },
  });
  return [
    new word.Paragraph({ alignment: "center", keepNext: Boolean(block.caption), children: [image] }),
    ...(block.caption ? [paragraph([{ text: block.caption }], { style: "Caption" })] : []),
  ];
}

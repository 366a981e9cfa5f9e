import { buffer } from "node:stream/consumers";
import PDFDocument from "pdfkit";
import type { Block, Picture } from "../../outline.ts";
import { COLORS, fitted, paperFor, placeholder, type Report } from "../../page.ts";
import { type Span, textOf } from "../../spans.ts";
import { Flow } from "./flow.ts";
import type { TextStyle } from "./lines.ts";
import { drawTable } from "./table.ts";

const BODY: TextStyle = { size: 10 };
const SMALL: TextStyle = { size: 8.5, color: COLORS.muted };
const HEADINGS = {
  1: { size: 13, bold: true, color: COLORS.accent },
  2: { size: 11, bold: true, color: COLORS.accent },
  3: { size: 10, bold: true },
};
const INDENT = 16;
const BULLETS = ["•", "–"];

/** Where a block stands, and what the lists and quotes around it add to it. */
interface Within {
  left: number;
  lists: number;
  /** The left edge of each quote around it. */
  bars: number[];
  /** What is written before its first line, such as a bullet. */
  label?: { text: string; left: number };
}

export function write(report: Report): Promise<Uint8Array> {
  const paper = paperFor(report);
  const pdf = new PDFDocument({
    size: [paper.width, paper.height],
    margin: 0,
    bufferPages: true,
    displayTitle: true,
    info: { Title: report.title, Creator: "Threadwright" },
  });
  const flow = new Flow(pdf, paper);
  if (report.titled) drawTitle(flow, report);
  drawBlocks(flow, report, report.blocks, { left: paper.margin, lists: 0, bars: [] });
  drawFooters(flow, report);
  pdf.end();
  return buffer(pdf);
}

function drawTitle(flow: Flow, { title, subtitle }: Report): void {
  const left = flow.paper.margin;
  const lines = flow.linesOf([{ text: title }], left, {
    size: title.length > 80 ? 16 : 19,
    bold: true,
    color: COLORS.accent,
  });
  flow.write(
    lines.map((line) => ({ ...line, height: line.height * 0.87 })),
    left,
  );
  flow.space(3);
  if (subtitle) flow.write(flow.linesOf([{ text: subtitle }], left, { ...BODY, color: COLORS.muted }), left);
  flow.pdf.rect(left, flow.y + 6, flow.roomFrom(left), 1.2).fill(COLORS.accent);
  flow.space(20);
}

function drawBlocks(flow: Flow, report: Report, blocks: Block[], within: Within): void {
  const { pdf, paper } = flow;
  const { left, lists, bars } = within;
  for (const [at, block] of blocks.entries()) {
    const here = { ...within, label: at === 0 ? within.label : undefined };
    const next = blocks[at + 1];
    switch (block.kind) {
      case "heading": {
        const bitmap = next?.kind === "picture" ? report.pictures.get(next.path) : undefined;
        flow.space(block.level === 1 ? 10 : 6);
        // A heading stays with the start of what it heads.
        flow.need(bitmap ? fitted(bitmap, flow.roomFrom(left), paper).height + 60 : next?.kind === "table" ? 130 : 70);
        if (block.level === 1) pdf.outline.addItem(textOf(block.spans));
        drawText(flow, block.spans, HEADINGS[block.level], here);
        flow.space(4);
        break;
      }
      case "paragraph":
        if (next?.kind === "quote") flow.need(80);
        drawText(flow, block.spans, bars.length > 0 ? { size: 9.5, color: COLORS.muted } : BODY, here);
        flow.space(lists > 0 || bars.length > 0 || next?.kind === "quote" ? 3 : 7);
        break;
      case "list": {
        const { start, items } = block;
        const indent = INDENT + (start === undefined ? 0 : (String(start + items.length - 1).length - 1) * 6);
        for (const [nth, item] of items.entries()) {
          const text = start === undefined ? (BULLETS[lists % 2] ?? "") : `${start + nth}.`;
          drawBlocks(flow, report, item, {
            left: left + indent,
            lists: lists + 1,
            bars,
            label: { text, left: left + 2 },
          });
        }
        flow.space(lists > 0 ? 0 : 4);
        break;
      }
      case "quote":
        drawBlocks(flow, report, block.blocks, { left: left + 12, lists, bars: [...bars, left + 1] });
        flow.space(6);
        break;
      case "code":
        drawCode(flow, block.text, left);
        break;
      case "source":
        flow.need(40);
        pdf.addNamedDestination(`source-${block.number}`, "XYZ", 0, flow.y, 0);
        drawText(
          flow,
          block.spans,
          { size: 8.5 },
          { ...here, left: left + 26, label: { text: `[${block.number}]`, left } },
        );
        flow.space(3);
        break;
      case "rule":
        pdf.rect(left, flow.y + 4, flow.roomFrom(left), 0.6).fill(COLORS.rule);
        flow.space(14);
        break;
      case "table":
        flow.space(2);
        drawTable(flow, block, left);
        flow.space(12);
        break;
      case "picture":
        drawPicture(flow, report, block, here);
        flow.space(10);
    }
  }
}

function drawText(flow: Flow, spans: Span[], style: TextStyle, { left, bars, label }: Within): void {
  flow.write(flow.linesOf(spans, left, style), left, (height, at) => {
    for (const bar of bars) flow.pdf.rect(bar, flow.y, 2, height + 0.3).fill(COLORS.rule);
    const [line] = label && at === 0 ? flow.linesOf([label], label.left, style) : [];
    if (label && line) flow.type.draw(line, label.left, flow.y);
  });
}

function drawCode(flow: Flow, text: string, left: number): void {
  const room = flow.roomFrom(left);
  const lines = flow.type.lines([{ text, code: true }], room - 16, { size: 9, verbatim: true });
  flow.space(5);
  flow.write(lines, left + 8, (height, at) => {
    const [above, below] = [at === 0 ? 5 : 0, at === lines.length - 1 ? 5 : 0.5];
    flow.pdf.rect(left, flow.y - above, room, above + height + below).fill(COLORS.tint);
  });
  flow.space(14);
}

function drawPicture(flow: Flow, { pictures }: Report, block: Picture, within: Within): void {
  const bitmap = pictures.get(block.path);
  if (!bitmap) {
    drawText(flow, placeholder(block), BODY, within);
    return;
  }
  const room = flow.roomFrom(within.left);
  const size = fitted(bitmap, room, flow.paper);
  flow.need(size.height + 20);
  flow.pdf.image(bitmap.bytes, within.left + (room - size.width) / 2, flow.y, size);
  flow.y += size.height + 4;
  if (block.caption) drawText(flow, [{ text: block.caption }], { ...SMALL, align: "center" }, within);
}

function drawFooters({ pdf, paper, type }: Flow, { title, titled }: Report): void {
  const { count } = pdf.bufferedPageRange();
  const [room, top] = [paper.width - 2 * paper.margin, paper.height - paper.margin * 0.65];
  const [name, more] = titled ? type.lines([{ text: title }], room - 70, { ...SMALL, size: 8 }) : [];
  for (let page = 0; page < count; page++) {
    pdf.switchToPage(page);
    const number = type.lines([{ text: `${page + 1} / ${count}` }], room, { ...SMALL, size: 8, align: "right" });
    for (const line of name && !more && page > 0 ? [name, ...number] : number) type.draw(line, paper.margin, top);
  }
}

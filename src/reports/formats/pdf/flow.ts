import type { Paper } from "../../page.ts";
import type { Span } from "../../spans.ts";
import { type Line, type TextStyle, Typesetter } from "./lines.ts";

/** Keeps the place on the page, and starts a new page when the next thing does not fit. */
export class Flow {
  readonly pdf: PDFKit.PDFDocument;
  readonly paper: Paper;
  readonly type: Typesetter;
  y: number;

  constructor(pdf: PDFKit.PDFDocument, paper: Paper) {
    this.pdf = pdf;
    this.paper = paper;
    this.type = new Typesetter(pdf);
    this.y = paper.margin;
  }

  /** The height that is left on this page. */
  get free(): number {
    return this.paper.height - this.paper.margin - this.y;
  }

  /** The width from `left` to the right margin. */
  roomFrom(left: number): number {
    return this.paper.width - this.paper.margin - left;
  }

  /** No space is left at the top of a page. */
  space(points: number): void {
    if (this.y > this.paper.margin) this.y += points;
  }

  need(height: number): void {
    if (height <= this.free || this.y === this.paper.margin) return;
    this.pdf.addPage();
    this.y = this.paper.margin;
  }

  linesOf(spans: Span[], left: number, style: TextStyle): Line[] {
    return this.type.lines(spans, this.roomFrom(left), style);
  }

  /** Leaves no single line of a paragraph on either side of a page's end. `behind` draws under each line. */
  write(lines: Line[], left: number, behind?: (height: number, at: number) => void): void {
    lines.forEach((line, at) => {
      const remaining = lines.length - at;
      this.need(line.height * (at === 0 && remaining <= 3 ? remaining : at === 0 || remaining === 2 ? 2 : 1));
      behind?.(line.height, at);
      this.type.draw(line, left, this.y);
      this.y += line.height;
    });
  }
}

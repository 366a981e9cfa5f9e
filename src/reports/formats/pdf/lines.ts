// pdfkit wraps text of one style well, but cannot say how tall a paragraph of several styles will be. This can.
import { COLORS } from "../../page.ts";
import type { Span } from "../../spans.ts";
import { drawable, fontFile, fontFor } from "./fonts.ts";

export interface TextStyle {
  size: number;
  color?: string;
  bold?: boolean;
  align?: "left" | "center" | "right";
  /** It is a block of code, whose spaces matter. */
  verbatim?: boolean;
}

interface Piece {
  span: Span;
  font: string;
  size: number;
  width: number;
}

export interface Line {
  pieces: Piece[];
  height: number;
  /** The width that it was set to fit. */
  room: number;
  style: TextStyle;
}

/** A line may break after a space, or after a slash or a dash between letters. */
const BREAK = /(?<=[^\S\u00a0\u202f])|(?=\n)|(?<=\p{L}{2}[/—-])(?=\p{L})/u;
const LEADING = 1.45;

const sum = (pieces: Piece[]): number => pieces.reduce((total, { width }) => total + width, 0);

export class Typesetter {
  readonly #pdf: PDFKit.PDFDocument;
  readonly #registered = new Set<string>();

  constructor(pdf: PDFKit.PDFDocument) {
    this.#pdf = pdf;
  }

  widthOf(spans: Span[], style: TextStyle): number {
    return sum(spans.map((span) => this.#piece(span, style)));
  }

  /** Breaks a paragraph into lines. It always gives at least one. */
  lines(spans: Span[], room: number, style: TextStyle): Line[] {
    const lines: Piece[][] = [[]];
    let used = 0;
    const newLine = (): void => {
      lines.push([]);
      used = 0;
    };
    const place = (word: Piece[]): void => {
      const text = word.map(({ span }) => span.text).join("");
      if (used === 0 && !style.verbatim && !text.trim()) return;
      const width = this.#inkWidth(word, style);
      if (width > room && [...text].length > 1) {
        for (const { span } of word) for (const char of span.text) place([this.#piece({ ...span, text: char }, style)]);
        return;
      }
      if (used > 0 && used + width > room + 0.01) newLine();
      lines.at(-1)?.push(...word);
      used += sum(word);
    };
    for (const word of this.#words(spans, style)) {
      if (word.map(({ span }) => span.text).join("") === "\n") newLine();
      else place(word);
    }
    return lines.map((pieces) => ({ pieces, height: style.size * LEADING, room, style }));
  }

  draw({ pieces, height, room, style }: Line, left: number, top: number): void {
    const pdf = this.#pdf;
    const slack = room - this.#inkWidth(pieces, style);
    const baseline = top + height / 2 + style.size * 0.34;
    let x = left + { left: 0, center: slack / 2, right: slack }[style.align ?? "left"];
    for (const { span, font, size, width } of pieces) {
      const box = [x, top + 1, width, height - 2] as const;
      const shaded = span.warning || (span.code && !style.verbatim);
      if (shaded) pdf.rect(...box).fill(span.warning ? COLORS.highlight : COLORS.tint);
      const linked = (span.href || span.source) && style.color !== "white";
      const color = span.warning ? COLORS.warning : linked ? COLORS.link : (!shaded && style.color) || COLORS.ink;
      pdf.font(font, size).fillColor(color).text(span.text, x, baseline, { lineBreak: false, baseline: "alphabetic" });
      if (span.strike) pdf.rect(x, baseline - size * 0.3, width, 0.6).fill(color);
      if (span.href) pdf.link(...box, span.href);
      if (span.source) pdf.goTo(...box, `source-${span.source}`);
      x += width;
    }
  }

  /** A word runs on across styles, so that no line starts with a comma. A citation stays with the word before it. */
  #words(spans: Span[], style: TextStyle): Piece[][] {
    const words: Piece[][] = [];
    for (const span of drawable(spans)) {
      span.text.split(BREAK).forEach((text, at) => {
        const piece = this.#piece({ ...span, text: text.replace("\t", " ") }, style);
        const before = words.at(-1)?.at(-1)?.span;
        const isAfterSpace =
          /\s$/.test(before?.text ?? "") && !(span.source && !before?.source && before?.text !== "\n");
        if (before && at === 0 && text !== "\n" && !isAfterSpace) words.at(-1)?.push(piece);
        else words.push([piece]);
      });
    }
    return words;
  }

  /** The width without the space at the end. */
  #inkWidth(pieces: Piece[], style: TextStyle): number {
    const last = pieces.at(-1);
    return sum(pieces) - (last?.span.text.endsWith(" ") ? this.#piece({ ...last.span, text: " " }, style).width : 0);
  }

  #piece(span: Span, style: TextStyle): Piece {
    const font = fontFor({ ...span, bold: span.bold || (style.bold && !span.source) });
    if (!this.#registered.has(font)) this.#pdf.registerFont(font, fontFile(font));
    this.#registered.add(font);
    const size = style.size * (span.source ? 0.82 : span.code || span.warning ? 0.9 : 1);
    return { span, font, size, width: this.#pdf.font(font, size).widthOfString(span.text) };
  }
}

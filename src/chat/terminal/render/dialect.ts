import type { Token } from "marked";
import colors from "picocolors";
import type { Dialect, Run, Style } from "../../../markdown/dialect.ts";
import { renderInline } from "../../../markdown/inline.ts";

export interface TerminalDialect extends Dialect {
  coloured: boolean;
  /** For rules, bars and the like. */
  faint(text: string): string;
}

/** Markdown's styles as a terminal's escape codes. */
export function terminalDialect(coloured: boolean): TerminalDialect {
  const palette = colors.createColors(coloured);
  const code = styleOf(palette.cyan);
  return {
    coloured,
    limit: Number.POSITIVE_INFINITY,
    sizeOf: (text) => text.length,
    bold: styleOf(palette.bold),
    italic: styleOf(palette.italic),
    strike: styleOf(palette.strikethrough),
    bullet: "• ",
    heading: (depth) => styleOf((text) => palette.bold(depth <= 2 ? palette.underline(text) : text)),
    fence: () => code,
    codeSpan: (text) => ({ kind: "code", text: coloured ? text : `\`${text}\``, styles: [code] }),
    // The address is always shown, since a label may claim to lead anywhere.
    link: (label, url) => (label ? `${label} (${url})` : url),
    escapeCode: String,
    proseEscaper: () => String,
    faint: palette.dim,
  };
}

export function runsOf(tokens: Token[], dialect: TerminalDialect, styles: Style[] = []): Run[] {
  // With no styles to show it, text that was struck out would read as if it stood.
  return renderInline(tokens, dialect, styles).map((run) =>
    !dialect.coloured && run.styles.includes(dialect.strike) ? { ...run, text: `~~${run.text}~~` } : run,
  );
}

function styleOf(format: (text: string) => string): Style {
  const [open = "", close = ""] = format(" ").split(" ");
  return { open, close };
}

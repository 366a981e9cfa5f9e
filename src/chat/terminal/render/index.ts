import type { MarkedToken, Token, Tokens } from "marked";
import colors from "picocolors";
import type { Run } from "../../../markdown/dialect.ts";
import { prose } from "../../../markdown/inline.ts";
import { parse } from "../../../markdown/parse.ts";
import { printable, readable } from "../screen.ts";
import { runsOf, type TerminalDialect, terminalDialect } from "./dialect.ts";
import { glyphsOf, paint, wrap } from "./glyphs.ts";
import { renderTable } from "./table.ts";

const RULE_WIDTH = 40;
/** Deep nesting in a narrow window still leaves this much for the text. */
const NARROWEST = 10;
/** For a terminal that does not say how wide it is. */
const USUAL_COLUMNS = 80;

/** Markdown is rendered for a terminal only. A pipe gets it as it was written. */
export function markdownFor({ isTTY, columns }: NodeJS.WriteStream, markdown: string): string {
  return isTTY ? renderMarkdown(markdown, columns || USUAL_COLUMNS) : readable(markdown);
}

/** Markdown for a terminal that is so many columns wide. Its only control characters are our own styles. */
export function renderMarkdown(markdown: string, columns: number, coloured = colors.isColorSupported): string {
  return renderBlocks(parse(readable(markdown)), columns, terminalDialect(coloured)).join("\n");
}

function renderBlocks(tokens: Token[], room: number, dialect: TerminalDialect): string[] {
  const width = Math.max(room, NARROWEST);
  return (tokens as MarkedToken[]).flatMap((token, index) => {
    if (token.type === "checkbox") return [];
    const spaced = token.type === "space" ? /\n.*\n/s.test(token.raw) : token.raw.endsWith("\n\n");
    const lines = token.type === "space" ? [] : renderBlock(token, width, dialect);
    return spaced && index < tokens.length - 1 ? [...lines, ""] : lines;
  });
}

function renderBlock(token: MarkedToken, width: number, dialect: TerminalDialect): string[] {
  const wrapped = (runs: Run[]): string[] => wrap(glyphsOf(runs), width).map(paint);
  switch (token.type) {
    case "heading": {
      const mark = dialect.coloured ? [] : [prose(`${"#".repeat(token.depth)} `)];
      return wrapped([...mark, ...runsOf(token.tokens, dialect, [dialect.heading(token.depth)])]);
    }
    case "code":
      return renderCode(token, width, dialect);
    case "blockquote":
      return renderBlocks(token.tokens, width - 2, dialect).map((line) => dialect.faint("│ ") + line);
    case "list":
      return token.items.flatMap((item, index) => {
        const marker = token.ordered ? `${/\d+[.)]/.exec(item.raw)?.[0] ?? `${index + 1}.`} ` : dialect.bullet;
        return renderItem(item, marker, width, dialect);
      });
    case "table":
      return renderTable(token, width, dialect);
    case "hr":
      return [rule("", width, dialect)];
    default:
      return wrapped("tokens" in token && token.tokens ? runsOf(token.tokens, dialect) : [prose(token.raw)]);
  }
}

/** Code is neither wrapped nor indented, so that it can be copied as it is. */
function renderCode({ text, lang }: Tokens.Code, width: number, dialect: TerminalDialect): string[] {
  const { open, close } = dialect.fence(lang ?? "");
  const lines = printable(text).split("\n");
  return [
    rule(lang ? `── ${printable(lang)} ` : "", width, dialect),
    ...lines.map((line) => open + line + close),
    rule("", width, dialect),
  ];
}

function renderItem(item: Tokens.ListItem, marker: string, width: number, dialect: TerminalDialect): string[] {
  const box = item.tokens[0]?.type === "checkbox" ? printable(item.tokens[0].raw) : "";
  const [first = "", ...rest] = renderBlocks(item.tokens, width - marker.length - box.length, dialect);
  return [marker + box + first, ...rest.map((line) => line && " ".repeat(marker.length) + line)];
}

function rule(label: string, width: number, dialect: TerminalDialect): string {
  return dialect.faint(label.padEnd(Math.min(width, RULE_WIDTH), "─"));
}

import type { MarkedToken, Token, Tokens } from "marked";
import type { Dialect, Run, Style } from "./dialect.ts";
import { prose, renderInline } from "./inline.ts";
import { parse } from "./parse.ts";
import { split } from "./split.ts";
import { alignedTable, tableRecords } from "./table.ts";
import { ZERO_WIDTH_SPACE } from "./text.ts";

/** A code block counts as one line, and is never indented or quoted: the prefix would become part of the code. */
interface Line {
  runs: Run[];
  fenced?: boolean;
}

const QUOTE: Style = { open: "> ", close: "" };

/** Standard Markdown in a platform's markup, as pieces that each fit one message. */
export function layout(markdown: string, dialect: Dialect): string[] {
  const lines = renderBlocks(parse(markdown), dialect);
  const runs = joinProse(lines.flatMap((line) => [...line.runs, prose("\n")]));
  const allProse = runs.map((run) => (run.kind === "prose" ? run.text : "x")).join("");
  const escapers = { prose: dialect.proseEscaper(allProse), code: dialect.escapeCode, markup: String };
  return split(
    setMarksApart(runs, dialect).map((run) => ({ ...run, text: escapers[run.kind](run.text) })),
    dialect,
  );
}

function renderBlocks(tokens: Token[], dialect: Dialect): Line[] {
  return (tokens as MarkedToken[]).flatMap((token, index) => {
    if (token.type === "checkbox") return [];
    const spaced = token.type === "space" ? /\n.*\n/s.test(token.raw) : token.raw.endsWith("\n\n");
    const lines = token.type === "space" ? [] : renderBlock(token, dialect);
    return spaced && index < tokens.length - 1 ? [...lines, { runs: [] }] : lines;
  });
}

function renderBlock(token: MarkedToken, dialect: Dialect): Line[] {
  switch (token.type) {
    case "heading":
      return toLines(renderInline(token.tokens, dialect, [dialect.heading(token.depth)]));
    case "code":
      return renderCode(token.text, token.lang ?? "", dialect);
    case "blockquote":
      return token.text.trim() ? renderBlocks(token.tokens, dialect).map(quoted) : toLines([prose(token.raw)]);
    case "list":
      return token.items.flatMap((item) => renderItem(item, dialect));
    case "table": {
      const aligned = alignedTable(token);
      return aligned ? renderCode(aligned, "", dialect) : tableRecords(token, dialect).map((runs) => ({ runs }));
    }
    case "hr":
      return [{ runs: [prose("──────────")] }];
    default:
      return toLines("tokens" in token && token.tokens ? renderInline(token.tokens, dialect) : [prose(token.raw)]);
  }
}

function renderCode(code: string, tag: string, dialect: Dialect): Line[] {
  const language = /^[\w+#.-]{1,20}$/.test(tag) ? tag : "";
  const block: Line = { runs: [{ kind: "code", text: code || " ", styles: [dialect.fence(language)] }], fenced: true };
  // Anything else after the fence, such as a file's name, is shown once above the block.
  return tag === language ? [block] : [{ runs: [prose(tag)] }, block];
}

function renderItem(item: Tokens.ListItem, dialect: Dialect): Line[] {
  const number = /^ *(\d+[.)])/.exec(item.raw)?.[1];
  const marker = number ? `${number} ` : dialect.bullet;
  const lines = renderBlocks(item.tokens, dialect);
  const box = item.tokens[0]?.type === "checkbox" ? item.tokens[0].raw : "";
  if (!lines[0] || lines[0].fenced) lines.unshift({ runs: [] });
  return lines.map((line, index) => {
    if (line.fenced || (index > 0 && line.runs.length === 0)) return line;
    const text = index === 0 ? marker + box : " ".repeat(marker.length);
    return { runs: [{ kind: "markup", text, styles: [] }, ...line.runs] };
  });
}

/** Neither platform nests quotes. */
function quoted(line: Line): Line {
  if (line.fenced) return line;
  return { runs: line.runs.map((run) => ({ ...run, styles: [...new Set([QUOTE, ...run.styles])] })) };
}

function toLines(runs: Run[]): Line[] {
  const lines: Line[] = [{ runs: [] }];
  for (const run of runs) {
    run.text.split("\n").forEach((text, index) => {
      if (index > 0) lines.push({ runs: [] });
      if (text) lines.at(-1)?.runs.push({ ...run, text });
    });
  }
  return lines;
}

/** Escaping looks at a mark's neighbours, so prose in one style has to be one run. */
function joinProse(runs: Run[]): Run[] {
  const joined: Run[] = [];
  for (const run of runs) {
    const last = joined.at(-1);
    const sameStyles = last?.styles.length === run.styles.length && last.styles.every((s, i) => s === run.styles[i]);
    if (sameStyles && last.kind === "prose" && run.kind === "prose") last.text += run.text;
    else joined.push({ ...run });
  }
  return joined;
}

/** Puts an invisible space between a mark and a neighbour that would keep it from taking effect. */
function setMarksApart(runs: Run[], { besideMarks }: Dialect): Run[] {
  if (!besideMarks) return runs;
  return runs.flatMap((run, index): Run[] => {
    const last = runs[index - 1];
    if (!last || last.styles.length === run.styles.length) return [run];
    const [outer, neighbour] = last.styles.length < run.styles.length ? [last, last.text.at(-1)] : [run, run.text[0]];
    if (besideMarks.test(neighbour ?? " ")) return [run];
    return [{ kind: "markup", text: ZERO_WIDTH_SPACE, styles: outer.styles }, run];
  });
}

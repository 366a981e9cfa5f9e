// Turns Markdown into the blocks that every format lays out.
import { type MarkedToken, type Token, type Tokens, walkTokens } from "marked";
import { decodeEntities, plainText } from "../markdown/inline.ts";
import { parse } from "../markdown/parse.ts";
import { printable, type Span, spansOf, textOf } from "./spans.ts";

export interface Table {
  kind: "table";
  header: Span[][];
  rows: Span[][][];
  align: ("left" | "center" | "right")[];
}

export interface Picture {
  kind: "picture";
  path: string;
  caption: string;
}

export type Block =
  | { kind: "heading"; level: 1 | 2 | 3; spans: Span[] }
  | { kind: "paragraph"; spans: Span[] }
  /** A numbered list has a `start`. */
  | { kind: "list"; start?: number; items: Block[][] }
  | { kind: "quote"; blocks: Block[] }
  | { kind: "code"; text: string }
  /** An entry in the list of sources, which citations link to. */
  | { kind: "source"; number: number; spans: Span[] }
  | { kind: "rule" }
  | Table
  | Picture;

export interface Outline {
  /** The heading that the text opens with, if no other is of its rank. */
  title?: string;
  blocks: Block[];
}

const ENTRY = /^\[(\d{1,4})\] /;
/** A line in bold, which is how a heading is written in chat. */
const BOLD_LINE = /^\*\*([^*\n]{1,80}[^*\n.!]):?\*\*:?[ \t]*$/;
const FIGURE = /^[(+−~≈<>-]? ?(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3})? ?[−-]?\d[\d.,\s]*(?:[%\p{Sc}]|\p{L}{1,7})?\)?$/u;

/** A text that already has a title gives way only to a heading of the first rank. */
export function outlineOf(markdown: string, hasTitle: boolean): Outline {
  const tokens = (parse(markdown.replace(/^\ufeff/, "")) as MarkedToken[]).filter(({ type }) => type !== "space");
  const [first, ...rest] = tokens;
  const isTitle =
    first?.type === "heading" &&
    (first.depth === 1 || !hasTitle) &&
    depthsIn(rest).every((depth) => depth > first.depth);
  const body = isTitle ? rest : tokens;
  const ranks = [...new Set(depthsIn(body))].sort();
  const list = body.findLast((token) => token.type === "list" && token.items.every(({ text }) => ENTRY.test(text)));
  const entries = list?.type === "list" ? list.items : [];
  const sources = new Set(entries.map(({ text }) => Number(ENTRY.exec(text)?.[1])));

  function heading(rank: number, inline: Token[]): Block {
    return { kind: "heading", level: Math.min(Math.max(rank, 1), 3) as 1 | 2 | 3, spans: spansOf(inline, sources) };
  }

  /** A picture takes a block of its own, so it parts the paragraph that holds it. */
  function paragraphs(inline: Token[]): Block[] {
    const at = inline.findIndex((token) => token.type === "image" && !URL.canParse(token.href));
    const spans = trimmed(spansOf(at < 0 ? inline : inline.slice(0, at), sources));
    const text: Block[] = textOf(spans) ? [{ kind: "paragraph", spans }] : [];
    if (at < 0) return text;
    const { href, tokens: label } = inline[at] as Tokens.Image;
    return [
      ...text,
      { kind: "picture", path: pathOf(href), caption: printable(plainText(label)) },
      ...paragraphs(inline.slice(at + 1)),
    ];
  }

  function blocksOf(token: MarkedToken): Block[] {
    const within = (inner: Token[]): Block[] => (inner as MarkedToken[]).flatMap(blocksOf);
    switch (token.type) {
      case "heading":
        return [heading(ranks.indexOf(token.depth) + 1, token.tokens)];
      case "paragraph":
      case "text": {
        const inline = token.tokens ?? [token];
        const [line = ""] = token.raw.split("\n", 1);
        const [bold, next] = inline as MarkedToken[];
        if (!(body.includes(token) && BOLD_LINE.test(line) && bold?.type === "strong")) return paragraphs(inline);
        const rank = body[body.indexOf(token) + 1] === list || ranks.length === 0 ? 1 : ranks.length + 1;
        const after = next?.raw.startsWith(":")
          ? [{ ...next, raw: next.raw.slice(1) }, ...inline.slice(2)]
          : inline.slice(1);
        return [heading(rank, bold.tokens), ...paragraphs(after)];
      }
      case "list":
        if (token === list) return entries.map(sourceOf);
        return [{ kind: "list", start: token.ordered ? Number(token.start) : undefined, items: token.items.map(item) }];
      case "blockquote":
        return [{ kind: "quote", blocks: within(token.tokens) }];
      case "code":
        return [{ kind: "code", text: printable(token.text).replaceAll("\t", "    ") }];
      case "table":
        return [tableOf(token, sources)];
      case "hr":
        return [{ kind: "rule" }];
      default:
        return [];
    }
  }

  /** An item always opens with a paragraph, which carries its bullet. */
  function item({ tokens: inner, task, checked }: Tokens.ListItem): Block[] {
    const blocks = (inner as MarkedToken[]).flatMap(blocksOf);
    const lead = blocks[0]?.kind === "paragraph" ? blocks[0].spans : undefined;
    const box = task ? [{ text: checked ? "☑ " : "☐ " }] : [];
    const spans = [...box, ...(lead ?? [])].filter(({ text }, at) => !(task && at === 1 && /^\[.\] $/.test(text)));
    return [{ kind: "paragraph", spans }, ...blocks.slice(lead ? 1 : 0)];
  }

  const blocks = body.flatMap(blocksOf);
  return { title: isTitle ? printable(plainText(first.tokens)) : undefined, blocks };
}

/** The path or address of every picture that the text shows. */
export function picturesIn(markdown: string): string[] {
  const found = new Set<string>();
  if (markdown.includes("!["))
    walkTokens(parse(markdown), (token) => void (token.type === "image" && found.add(pathOf(token.href))));
  return [...found];
}

function pathOf(href: string): string {
  return decodeEntities(href).replaceAll("%20", " ");
}

function depthsIn(tokens: MarkedToken[]): number[] {
  return tokens.flatMap((token) => (token.type === "heading" ? token.depth : []));
}

function trimmed(spans: Span[]): Span[] {
  return spans.map((span, at) => {
    const text = at === 0 ? span.text.trimStart() : span.text;
    return { ...span, text: at === spans.length - 1 ? text.trimEnd() : text };
  });
}

function sourceOf({ text, tokens: [line] }: Tokens.ListItem): Block {
  const [first, ...rest] = spansOf((line as Tokens.Text).tokens ?? [], new Set());
  const spans = [{ text: first?.text.replace(ENTRY, "") ?? "" }, ...rest];
  return { kind: "source", number: Number(ENTRY.exec(text)?.[1]), spans };
}

/** A cell's own words, without the citations and marks that go with them. */
export function wordsOf(cell: Span[]): string {
  return textOf(cell.filter(({ source, warning }) => !source && !warning)).trim();
}

/** A column of figures is set to the right, unless the Markdown says otherwise. */
function tableOf(table: Tokens.Table, sources: Set<number>): Table {
  const [header = [], ...rows] = [table.header, ...table.rows].map((row) =>
    row.map((cell) => spansOf(cell.tokens, sources)),
  );
  const align = table.align.map((given, column) => {
    const values = rows
      .map((row) => wordsOf(row[column] ?? []))
      .filter((value) => !/^(?:[–—-]?|n\/a|not found)$/i.test(value));
    const figures = column > 0 && values.length > 0 && values.every((value) => value.length < 30 && FIGURE.test(value));
    return given ?? (figures ? "right" : "left");
  });
  return { kind: "table", header, rows, align };
}

/** Every block, those inside lists and quotes included, in order. */
export function everyBlock(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => [
    block,
    ...everyBlock(block.kind === "list" ? block.items.flat() : block.kind === "quote" ? block.blocks : []),
  ]);
}

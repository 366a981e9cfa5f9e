import type { MarkedToken, Token } from "marked";
import { MARK } from "../citations/marks.ts";
import { citationsIn } from "../citations/syntax.ts";
import { accidentalMark, decodeEntities, plainText } from "../markdown/inline.ts";

/** A stretch of text in one style. It may hold line breaks. */
export interface Span {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  /** A web or mail address. */
  href?: string;
  /** The number of the source that it cites. */
  source?: number;
  /** It is a mark of the citation check. */
  warning?: boolean;
}

type Style = Omit<Span, "text">;

/** XML cannot hold these, and Word refuses a file that has one. */
const UNPRINTABLE = /(?![\n\t])\p{Cc}|[\p{Cs}\ufffe\uffff]/gu;
const STYLES = { strong: "bold", em: "italic", del: "strike" } as const;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "");
}

export function textOf(spans: Span[]): string {
  return spans.map(({ text }) => text).join("");
}

/** `sources` are the numbers that the document lists. A citation of any other stays plain text. */
export function spansOf(tokens: Token[], sources: Set<number>): Span[] {
  return styled(tokens, {}).flatMap((span) =>
    span.code || span.href ? span : withWarnings(span).flatMap((part) => withCitations(part, sources)),
  );
}

function styled(tokens: Token[], style: Style): Span[] {
  const spans: Span[] = [];
  let plain = "";
  const add = (...others: Span[]): void => {
    // Markdown has no other way to break a line in a table's cell.
    if (plain) spans.push({ ...style, text: printable(plain).replace(/<br ?\/?>/gi, "\n") });
    spans.push(...others);
    plain = "";
  };
  (tokens as MarkedToken[]).forEach((token, at) => {
    if (token.type === "codespan") add({ ...style, code: true, text: printable(token.text) });
    // An escaped bracket, as in a quoted footnote, must not become a citation.
    else if (token.type === "escape" && token.text === "[") add({ ...style, text: token.text });
    else if (token.type === "link" || token.type === "image") add(...linked(token, style));
    else if (token.type in STYLES && "tokens" in token && !accidentalMark(token, tokens[at - 1], tokens[at + 1]))
      add(...styled(token.tokens ?? [], { ...style, [STYLES[token.type as keyof typeof STYLES]]: true }));
    else if (token.type in STYLES) plain += token.raw;
    else plain += plainText([token]);
  });
  add();
  return spans;
}

/** A link to anything but the web or an email would lead nowhere once the document is sent on, so only its label stays. */
function linked({ href, text, tokens }: { href: string; text: string; tokens: Token[] }, style: Style): Span[] {
  const url = URL.parse(decodeEntities(href));
  const link = url && /^(?:https?|mailto):$/.test(url.protocol) ? { ...style, href: url.href } : style;
  if (/^\d{1,4}$/.test(text)) return [{ ...link, text: `[${text}]` }];
  return text ? styled(tokens, link) : [{ ...link, text: printable(href) }];
}

function withWarnings(span: Span): Span[] {
  const parts = span.text.split(new RegExp(`(${MARK.source})`));
  return parts.flatMap((text, at): Span | Span[] =>
    at % 2 ? [{ text: " " }, { text: text.trim(), warning: true }] : text ? { ...span, text } : [],
  );
}

function withCitations(span: Span, sources: Set<number>): Span[] {
  const spans: Span[] = [];
  let from = 0;
  for (const { start, end, numbers } of citationsIn(span.text)) {
    if (!numbers.every((number) => sources.has(number))) continue;
    const written = span.text.slice(start, end);
    // A page number, as in [1, p. 4], is kept.
    const cited = numbers.map((source) => ({ source, text: /, p/.test(written) ? written : `[${source}]` }));
    spans.push({ ...span, text: span.text.slice(from, start) }, ...cited);
    from = end;
  }
  return [...spans, { ...span, text: span.text.slice(from) }].filter(({ text }) => text);
}

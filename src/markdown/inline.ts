import type { MarkedToken, Token, Tokens } from "marked";
import type { Dialect, Run, Style } from "./dialect.ts";
import { fits } from "./split.ts";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" };

export function prose(text: string, styles: Style[] = []): Run {
  return { kind: "prose", text, styles };
}

export function renderInline(tokens: Token[], dialect: Dialect, styles: Style[] = []): Run[] {
  return (tokens as MarkedToken[]).flatMap((token, index): Run[] => {
    switch (token.type) {
      case "strong":
      case "em":
      case "del": {
        const mark = accidentalMark(token, tokens[index - 1], tokens[index + 1]);
        if (mark) return [prose(mark, styles), ...renderInline(token.tokens, dialect, styles), prose(mark, styles)];
        const style = { strong: dialect.bold, em: dialect.italic, del: dialect.strike }[token.type];
        return renderInline(token.tokens, dialect, styles.includes(style) ? styles : [...styles, style]);
      }
      case "codespan": {
        const span = dialect.codeSpan(token.text);
        return [{ ...span, styles: [...styles, ...span.styles] }];
      }
      case "link":
      case "image":
        return renderLink(token, dialect, styles);
      default:
        return [prose(plainText([token]), styles)];
    }
  });
}

/** The words of some inline tokens, without their formatting. */
export function plainText(tokens: Token[]): string {
  const words = (tokens as MarkedToken[]).map((token, index) => {
    if (token.type === "br") return "\n";
    if (token.type === "escape" || token.type === "codespan") return token.text;
    if (!("tokens" in token && token.tokens)) return decodeEntities(token.raw);
    const mark = accidentalMark(token, tokens[index - 1], tokens[index + 1]);
    return mark + plainText(token.tokens) + mark;
  });
  return words.join("");
}

/** Markdown finds emphasis in `2*3*4` and `~5~10`, where the writer meant none. */
export function accidentalMark(token: Token, before: Token | undefined, after: Token | undefined): string {
  if (token.type === "del") return token.raw.startsWith("~~") ? "" : "~";
  const insideWord = /[a-z\d)]/i.test(before?.raw.at(-1) ?? "") && /^[a-z\d(]/i.test(after?.raw ?? "");
  if (!insideWord || !token.raw.startsWith("*")) return "";
  return token.type === "strong" ? "**" : "*";
}

function renderLink(token: Tokens.Link | Tokens.Image, dialect: Dialect, styles: Style[]): Run[] {
  const seconds = /^time:(\d{1,11})$/.exec(token.href)?.[1];
  const time = seconds && dialect.time?.(seconds, plainText(token.tokens).slice(0, 60));
  if (seconds) return [time ? { kind: "markup", text: time, styles } : prose(plainText(token.tokens), styles)];
  // Both platforms link a bare address themselves.
  if (!/^[![<]/.test(token.raw) || !/^https?:\/\/./i.test(token.href)) return [prose(token.raw, styles)];
  const url = decodeEntities(token.href).replace(/[\s<>|`\\]/g, encodeURIComponent);
  const label = plainText(token.tokens).replaceAll("\n", " ").trim();
  const text = dialect.link(label === token.href ? "" : label, url);
  const link: Run = fits(text, dialect) ? { kind: "markup", text, styles } : prose(`${label} ${url}`.trim(), styles);
  return token.title ? [link, prose(` (${token.title})`, styles)] : [link];
}

export function decodeEntities(text: string): string {
  return text.replace(/&(?:(amp|lt|gt|quot|apos|nbsp)|#(\d{1,7}|x[\da-f]{1,6}));/gi, (entity, name, number) => {
    if (name) return ENTITIES[name] ?? entity;
    const point = Number(`0${number}`);
    const printable = point >= 0x20 && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
    return printable ? String.fromCodePoint(point) : entity;
  });
}

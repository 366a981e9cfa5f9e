import { fileURLToPath } from "node:url";
import { type Font, openSync } from "fontkit";
import { runsLeftwards } from "../../page.ts";
import type { Span } from "../../spans.ts";

/** Emoji that carry a meaning, and the signs of the same meaning that the fonts have. */
const SIGNS: Record<string, string> = { "✅": "✓", "❌": "✗", "❎": "✗", "⭐": "★", "❓": "?", "❗": "!" };
const EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]|\u20e3/gu;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** Of these fonts, this one has the most characters. */
const WIDEST_RANGE = "DejaVuSans";

const opened = new Map<string, Font>();

export function fontFile(name: string): string {
  return fileURLToPath(import.meta.resolve(`dejavu-fonts-ttf/ttf/${name}.ttf`));
}

function canDraw(name: string, text: string): boolean {
  const font = opened.get(name) ?? (openSync(fontFile(name)) as Font);
  opened.set(name, font);
  return [...text].every((char) => /\s/.test(char) || font.hasGlyphForCodePoint(char.codePointAt(0) ?? 0));
}

export function fontFor({ text, bold, italic, code }: Span): string {
  const face = `${bold ? "Bold" : ""}${italic ? "Oblique" : ""}`;
  const name = `DejaVuSans${code ? "Mono" : "Condensed"}${face && `-${face}`}`;
  return canDraw(name, text) ? name : WIDEST_RANGE;
}

/**
 * Some text as the fonts can draw it. An emoji that they lack is dropped where it only decorates words. Anything else
 * that would come out as boxes, or backwards, is refused.
 */
export function drawable(spans: Span[]): Span[] {
  const decorates = spans.some(({ text }) => /[\p{L}\p{N}]/u.test(text));
  const sign = (emoji: string): string => SIGNS[emoji] ?? (decorates && !canDraw(WIDEST_RANGE, emoji) ? "" : emoji);
  return spans.map((span) => {
    const text = span.text.normalize().replace(INVISIBLE, "").replace(EMOJI, sign);
    const lacking = (text.match(/[^\n -~]/gu) ?? []).filter(
      (char) => runsLeftwards(char) || !canDraw(WIDEST_RANGE, char),
    );
    if (lacking.length === 0) return { ...span, text };
    const sample = lacking.slice(0, 8).join("");
    throw new Error(`The PDF's font cannot draw some of this text (${sample}). A .docx or .html file can show it.`);
  });
}

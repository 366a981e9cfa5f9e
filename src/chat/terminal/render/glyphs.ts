// Styled text, measured in a terminal's columns.
import type { Run, Style } from "../../../markdown/dialect.ts";
import { printable } from "../screen.ts";

const GRAPHEMES = new Intl.Segmenter();
/** Segmenting takes time in the square of a text's length, so a long text is given to it in parts. */
const PARTS = /[\s\S]{1,500}(?:[\p{M}\p{Emoji_Modifier}]|\u200d.){0,30}/gu;
const UNSEEN = /^[\p{Mn}\p{Me}\p{Default_Ignorable_Code_Point}]+$/u;
const EMOJI = /^(?:\p{Emoji_Presentation}(?!\ufe0e)|\p{Emoji}\ufe0f|\p{Emoji_Modifier_Base}\p{Emoji_Modifier})/u;
/** Unicode's East Asian Wide and Fullwidth blocks, for which regular expressions have no property. */
const WIDE =
  /^[\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\ua4cf\ua960-\ua97f\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{16fe0}-\u{1b2ff}\u{1f200}-\u{1f2ff}\u{20000}-\u{3fffd}]/u;
const CLOSING = /^[\p{Pe}\p{Po}]/u;

/** What a reader takes for one character. */
export interface Glyph {
  text: string;
  width: number;
  styles: Style[];
}

/** This is where control characters go, since Markdown's entities can spell new ones. */
export function glyphsOf(runs: Run[]): Glyph[] {
  return runs.flatMap(({ text, styles }) =>
    (printable(text).replaceAll("\t", " ").match(PARTS) ?? []).flatMap((part) =>
      Array.from(GRAPHEMES.segment(part), ({ segment }) => ({ text: segment, width: columnsOf(segment), styles })),
    ),
  );
}

function columnsOf(grapheme: string): number {
  if (grapheme === "\n" || UNSEEN.test(grapheme)) return 0;
  return EMOJI.test(grapheme) || WIDE.test(grapheme) ? 2 : 1 + (grapheme.match(/(?!^)\p{Mc}/gu)?.length ?? 0);
}

export function widthOf(glyphs: Glyph[]): number {
  return glyphs.reduce((sum, { width }) => sum + width, 0);
}

/** The pieces between which a line may break. A space or a line break is a piece of its own. */
export function wordsOf(glyphs: Glyph[]): Glyph[][] {
  const words: Glyph[][] = [];
  glyphs.forEach((glyph, index) => {
    const last = glyphs[index - 1];
    // Chinese and Japanese have no spaces, and break anywhere but before a stop.
    const apart = !last || isGap(last) || isGap(glyph) || (WIDE.test(last.text) && !CLOSING.test(glyph.text));
    if (apart) words.push([glyph]);
    else words.at(-1)?.push(glyph);
  });
  return words;
}

/** A word that is longer than a line stays whole, so that an address can be clicked, unless `cut` is set. */
export function wrap(glyphs: Glyph[], width: number, cut = false): Glyph[][] {
  let line: Glyph[] = [];
  const lines = [line];
  let used = 0;
  const startLine = (): void => {
    while (line.at(-1)?.text === " ") line.pop();
    line = [];
    lines.push(line);
    used = 0;
  };
  for (const word of wordsOf(glyphs)) {
    const first = word[0]?.text;
    if (first === "\n" || (first !== " " && used > 0 && used + widthOf(word) > width)) startLine();
    if (first === "\n" || (first === " " && used >= width)) continue;
    for (const glyph of word) {
      if (cut && used > 0 && used + glyph.width > width) startLine();
      line.push(glyph);
      used += glyph.width;
    }
  }
  return lines;
}

/** Every style is closed by the end of the line. */
export function paint(line: Glyph[]): string {
  const pieces = line.map(({ text, styles }, index) => {
    const opens = line[index - 1]?.styles === styles ? [] : styles.map(({ open }) => open);
    const closes = line[index + 1]?.styles === styles ? [] : styles.map(({ close }) => close);
    return [...opens, text, ...closes].join("");
  });
  return pieces.join("");
}

function isGap({ text }: Glyph): boolean {
  return text === " " || text === "\n";
}

import { ZERO_WIDTH_SPACE } from "./text.ts";

/** Markup around some text. A cut closes it, and the next piece opens it again. */
export interface Style {
  open: string;
  close: string;
}

export interface Run {
  /** `prose` and `code` are yet to be escaped. `markup` is final, and is never cut. */
  kind: "prose" | "code" | "markup";
  text: string;
  /** Outermost first. Neighbours that hold the same object share one pair of marks. */
  styles: Style[];
}

/** What differs between the platforms' markup. */
export interface Dialect {
  /** The largest size of one piece, as `sizeOf` measures it. */
  limit: number;
  sizeOf(text: string): number;
  /** Where marks have no effect inside a word: the characters that may stand beside one. */
  besideMarks?: RegExp;
  bold: Style;
  italic: Style;
  strike: Style;
  bullet: string;
  heading(depth: number): Style;
  fence(language: string): Style;
  codeSpan(code: string): Run;
  link(label: string, url: string): string;
  /** A time, in seconds since 1970, for the reader's own zone. */
  time?(seconds: string, label: string): string;
  escapeCode(code: string): string;
  /** Whether a mark needs escaping can depend on the rest of the message, so this first sees all of its prose. */
  proseEscaper(allProse: string): (prose: string) => string;
}

/** Neither platform has fences longer than three backticks, or any escape inside code. */
export function breakFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join(ZERO_WIDTH_SPACE));
}

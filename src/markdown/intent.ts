// Markdown misreads a few things that people and models often write. This rewrites them to say what was meant.
import { ZERO_WIDTH_SPACE } from "./text.ts";

const CODE_OR_ADDRESS = /(?<!\\)(`+)[\s\S]*?\1|https?:\/\/\S+/;
/** A folder's name may hold a space, as in `Program Files (x86)`. */
const PATH_PART = /[\p{L}\d_.$%~{}@#+-]|\*(?=\.\w)| (?:\p{Lu}\w{0,30} ?){1,3}(?:\(x86\))?(?=\\)/u;
const PATH = String.raw`(?<![^\s("'“*=])(?<!\]\()(?:[A-Za-z]:|[\w.%$~-]*)(?:\\(?:${PATH_PART.source})*)+`;
/** Markdown never escapes a letter, so a path with such a backslash was written with no thought of Markdown. */
const UNESCAPED_PATH = /(?<!\\)(?:\\\\)*\\(?:\d|\.?\p{L})|^[A-Z]:\\[_$.*~%#]{1,2}[\w.]/u;
/** A name such as `__init__`, which Markdown would set in bold. */
export const DUNDER = /(?<![\\_])__[a-z]{2}[a-z\d]*(?:_[a-z\d]+)*__(?!_)/;
const LITERAL = new RegExp(`${CODE_OR_ADDRESS.source}|(${PATH})|(${DUNDER.source})`, "gu");

const EMPHASIS = new RegExp(
  String.raw`${CODE_OR_ADDRESS.source}|(?<!\\)(\*{1,3}|~~)([^\s*~][^*~\n]*)(?<![\s\\])\2`,
  "g",
);
const CJK = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\uff00-\uffef]/u;

/** Takes the source of a paragraph. A second pass changes nothing. */
export function asIntended(source: string): string {
  return source.replace(LITERAL, keepAsTyped).replace(EMPHASIS, allowBesidePunctuation);
}

function keepAsTyped(typed: string, _ticks?: string, path?: string, name?: string): string {
  return name || (path && UNESCAPED_PATH.test(path)) ? typed.replace(/[\\_*~]/g, "\\$&") : typed;
}

/** A mark between punctuation and a letter has no effect, which is common in languages that use no spaces. */
function allowBesidePunctuation(
  typed: string,
  _ticks: string | undefined,
  mark: string | undefined,
  inner: string,
  at: number,
  source: string,
): string {
  if (!mark) return typed;
  const [before, after] = [source[at - 1] ?? "", source[at + typed.length] ?? ""];
  const gap = (outside: string, inside = ""): string =>
    /[\p{L}\p{N}]/u.test(outside) && /[\p{P}\p{S}\p{Cs}]/u.test(inside) && CJK.test(outside + inside)
      ? ZERO_WIDTH_SPACE
      : "";
  return mark + gap(before, inner[0]) + inner + gap(after, inner.at(-1)) + mark;
}

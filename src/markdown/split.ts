import type { Dialect, Run, Style } from "./dialect.ts";

/** An entity, an escaped mark, a flag, or a character with its accents and joined emoji. */
const CHARACTER = /&\w{2,3};|\\?(?:\p{RI}{2}|.)(?:[\p{M}\p{EMod}\u{e0020}-\u{e007f}]|\u200d.){0,30}/gsu;
const RANK = { character: 0, word: 1, line: 2, paragraph: 3 };

/** Whether the text is sure to fit a piece, whatever styles are around it. */
export function fits(text: string, { limit, sizeOf }: Dialect): boolean {
  return sizeOf(text) <= limit - 50;
}

/** Packs escaped runs into pieces, closing every style at a cut and opening it again after. */
export function split(runs: Run[], dialect: Dialect): string[] {
  const atoms = runs.flatMap((run) => atomsOf(run, dialect));
  const pieces: string[] = [];
  for (let start = 0; start < atoms.length; ) {
    const end = findCut(atoms, start, dialect);
    pieces.push(write(atoms.slice(start, end)));
    start = isSeparator(atoms[end]) ? end + 1 : end;
  }
  return pieces.map((piece) => piece.trimEnd().replace(/^\n+/, "")).filter(Boolean);
}

/** Words, spaces and line breaks. Only a word that fits no piece is taken apart. */
function atomsOf(run: Run, dialect: Dialect): Run[] {
  if (run.kind === "markup") return [run];
  return (run.text.match(run.kind === "code" ? /\n| +|[^\n ]+/g : /\n+| +|[^\n ]+/g) ?? [])
    .flatMap((word) => (fits(word, dialect) ? [word] : (word.match(CHARACTER) ?? [])))
    .map((text) => ({ ...run, text }));
}

/** The last boundary of the best rank that fits. One that would leave the piece nearly empty has no rank. */
function findCut(atoms: Run[], start: number, { limit, sizeOf }: Dialect): number {
  let best = { end: start + 1, rank: RANK.character };
  let length = 0;
  let open: Style[] = [];
  for (let end = start + 1; end <= atoms.length; end++) {
    const { text, styles } = atoms[end - 1] as Run;
    length += transition(open, styles).length + sizeOf(text);
    open = styles;
    if (length + transition(open, []).length > limit) return best.end;
    const rank = length < limit / 4 ? RANK.character : rankBefore(atoms, end);
    if (rank >= best.rank) best = { end, rank };
  }
  return atoms.length;
}

function rankBefore(atoms: Run[], index: number): number {
  const { text = "", kind } = atoms[index] ?? {};
  if (text.startsWith("\n")) return text.length > 1 ? RANK.paragraph : RANK.line;
  // At the start of a piece, these would turn into a heading, a quote or a list.
  const beforeMark = /^[#>*-]+$/.test(atoms[index + 1]?.text ?? "");
  return text.startsWith(" ") && kind !== "markup" && !beforeMark ? RANK.word : RANK.character;
}

/** White space that the cut itself stands for. Spaces in code are kept. */
function isSeparator(atom: Run | undefined): boolean {
  return atom?.text.startsWith("\n") || (atom?.kind === "prose" && atom.text.startsWith(" "));
}

function write(atoms: Run[]): string {
  const body = atoms.map((atom, index) => transition(atoms[index - 1]?.styles ?? [], atom.styles) + atom.text);
  return body.join("") + transition(atoms.at(-1)?.styles ?? [], []);
}

function transition(from: Style[], to: Style[]): string {
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared++;
  const closing = from.slice(shared).map((style) => style.close);
  const opening = to.slice(shared).map((style) => style.open);
  return closing.reverse().join("") + opening.join("");
}

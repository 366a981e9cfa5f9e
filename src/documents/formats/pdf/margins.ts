// Takes running headers and footers out from between two pages of prose, so that a sentence reads on across the break.
import type { Line } from "./lines.ts";

const MOST_LINES = 3;
/** A share of the page's height. */
const MARGIN = 0.075;
const PAGE_NUMBER =
  /^\W*(?:(?:page|p\.|seite|página|pagina)\s*)?(\d{1,4})(?:\s*(?:of|\/|von|sur|de|di|van)\s*\d{1,4})?\W*$/i;
/** Three lower-case words in a row, or a run of a script without capitals. */
const PROSE = /(?:(?<!\p{L})\p{Ll}+[,.;]?\s+){2}\p{Ll}|(?:\p{Lo}[\p{M}\s、，]*){12}/u;

/**
 * The text of each page, and one copy of each line that was taken out. Tables, slides and forms keep all their lines,
 * because there a line that repeats may be data.
 */
export function withoutMargins(pages: Line[][]): { pages: string[]; margins: string[] } {
  const sorted = pages.map((lines) => lines.toSorted((a, b) => a.top - b.top));
  const edges = pages.map((_, at) => edgesOf(sorted, at));
  const bodies = pages.map((lines, at) => lines.filter((line) => !edges[at]?.some((edge) => edge.includes(line))));
  const readsOn = (at: number): boolean => {
    const [end, start] = [textOf(bodies[at]?.slice(-2)), textOf(bodies[at + 1]?.slice(0, 2))];
    return (PROSE.test(end) && PROSE.test(start)) || (PROSE.test(`${end} ${start}`) && /^\p{Ll}/u.test(start));
  };
  const margins = new Map<string, string>();
  const texts = pages.map((lines, at) => {
    const [header = [], footer = []] = edges[at] ?? [];
    const kept = [
      ...(readsOn(at - 1) ? [] : header),
      ...(bodies[at] ?? []),
      ...(readsOn(at) ? [] : footer.toReversed()),
    ];
    for (const { text } of lines.filter((line) => !kept.includes(line))) {
      const key = text.replace(/\d+/g, (digits) => (Math.abs(Number(digits) - at) < 20 ? "#" : digits));
      if (!PAGE_NUMBER.test(text) && !margins.has(key)) margins.set(key, text.trim());
    }
    return textOf(kept);
  });
  return { pages: texts, margins: [...margins.values()] };
}

function textOf(lines: Line[] = []): string {
  return lines
    .map(({ text }) => text)
    .join("\n")
    .trim();
}

/**
 * A page's header and its footer, each from the edge inwards. The lines come from the top down, and not in the order
 * of drawing, because many programs draw the footer first.
 */
function edgesOf(pages: Line[][], at: number): Line[][] {
  const sizes = (pages[at] ?? []).map(({ size }) => size).sort((a, b) => a - b);
  const usualSize = sizes[Math.floor(sizes.length / 2)] ?? 0;

  function edge(outermost: (lines: Line[]) => Line[]): Line[] {
    // Books alternate between two headers, so the page after next counts too.
    const repeats = (line: Line): boolean =>
      [-2, -1, 1, 2].some((step) => outermost(pages[at + step] ?? []).some((other) => isRepeat(line, other, step)));
    const lines = outermost(pages[at] ?? []);
    const firstOfBody = lines.findIndex((line, nth) => {
      const isHeading = line.size > usualSize * 1.1;
      const isPageNumber = Number(PAGE_NUMBER.exec(line.text)?.[1]) === at + 1;
      return isHeading || !(isPageNumber || repeats(line) || (nth === 0 && standsInMargin(line, lines[1])));
    });
    return firstOfBody < 0 ? lines : lines.slice(0, firstOfBody);
  }

  const header = edge((lines) => lines.slice(0, MOST_LINES));
  return [header, edge((lines) => lines.slice(-MOST_LINES).reverse()).filter((line) => !header.includes(line))];
}

/** Whether the words are the same, where a number may only have gone up with the page's. */
function isRepeat(line: Line, other: Line, step: number): boolean {
  const [own, theirs] = [line.text.trim().split(/(\d+)/), other.text.trim().split(/(\d+)/)];
  return (
    own.length === theirs.length &&
    own.every((piece, nth) => piece === theirs[nth] || (nth % 2 === 1 && Number(piece) + step === Number(theirs[nth])))
  );
}

/** A header that appears only once is known by standing near the edge, well apart from the text. */
function standsInMargin({ text, top, size }: Line, next?: Line): boolean {
  const apart = next !== undefined && Math.abs(next.top - top) > 2.5 * size;
  return apart && Math.min(top, 1 - top) < MARGIN && !/^\p{Ll}/u.test(text);
}

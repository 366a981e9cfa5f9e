// Keeps rows of totals out of a table, where they would double every sum.
import { readNumber } from "./numbers.ts";
import { brief, type Row } from "./table.ts";

const WORDS =
  "(?:grand |sub[- ]?)?totals?|sum|(?:gesamt|zwischen)?summe|(?:ins)?gesamt|tot(?:ale|aal|alt|aux)|sous-total|suma|razem|итого|всего|[合总總小][计計]|합계|overall|combined|average|mean";
const BARE_LABEL = new RegExp(`^(?:${WORDS}) ?:?$`, "iu");
const LABEL = new RegExp(`^(?:${WORDS})(?!\\p{L})|(?<= )(?:sub-?)?total:?$`, "iu");
const MOST_NAMED = 3;

/** Each column's sum, with a decimal point and with a decimal comma. */
class Sums {
  rows = 0;
  readonly #columns: Map<number, [number, number]>;

  constructor(columns: Set<number>) {
    this.#columns = new Map([...columns].map((x) => [x, [0, 0]]));
  }

  add({ cells }: Row): void {
    this.rows++;
    for (const [x, sums] of this.#columns) {
      const { first, second } = readNumber(cells[x] ?? "") ?? {};
      sums[0] += Number(first ?? second ?? 0);
      sums[1] += Number(second ?? first ?? 0);
    }
  }

  with(row: Row): Sums {
    const more = new Sums(new Set());
    for (const [x, sums] of this.#columns) more.#columns.set(x, [...sums]);
    more.rows = this.rows;
    more.add(row);
    return more;
  }

  /** How many of the row's numbers are their column's sum, but for rounding. */
  matches({ cells }: Row): number {
    return cells.filter((cell, x) => {
      const { first, second } = readNumber(cell) ?? {};
      return [first ?? second, second ?? first].some((value, way) => {
        const sum = this.#columns.get(x)?.[way];
        return sum && Math.abs(Number(value) - sum) <= Math.min(0.011 * Math.sqrt(this.rows), Math.abs(sum) / 1000);
      });
    }).length;
  }
}

const wordsIn = ({ cells }: Row): string[] => cells.filter((cell) => cell && !readNumber(cell));
const isLabel = (cell: string): boolean => cell.length < 60 && LABEL.test(cell);
const named = (rows: Row[]): string =>
  rows
    .slice(0, MOST_NAMED)
    .map(({ number, cells }) => `row ${number} (${brief(cells.filter(Boolean).join(", "), 60)})`)
    .join(", ") + (rows.length > MOST_NAMED ? ` and ${rows.length - MOST_NAMED} more` : "");

/** A label alone is not enough, because a firm may be called Total. The row must also add up, or stand out. */
export function withoutTotals(rows: Row[]): { records: Row[]; notes: string[]; warnings: string[] } {
  // A total under any name may stand last, or above a closing row such as an average.
  const at = rows.findLastIndex((row) => !row.cells.some(isLabel));
  const suspects = new Set(rows.filter((row, nth) => nth === at || row.cells.some(isLabel)));
  const usualWords = Math.max(0, ...rows.slice(0, 5).map((row) => wordsIn(row).length));
  const [totals, doubtful] = [new Set<Row>(), [] as Row[]];
  // Only a column in which a suspect has a number needs its sum.
  const summed = new Set([...suspects].flatMap(({ cells }) => cells.flatMap((cell, x) => (readNumber(cell) ? x : []))));
  const all = new Sums(summed);
  for (const row of rows) if (!suspects.has(row)) all.add(row);
  const [last, lastUnlabelled] = [rows.at(-1), rows[at]];
  // A row that the total below it counts is a record, whatever it happens to equal.
  if (
    lastUnlabelled &&
    rows.slice(at + 1).some((total) => all.with(lastUnlabelled).matches(total) > all.matches(total))
  ) {
    suspects.delete(lastUnlabelled);
    all.add(lastUnlabelled);
  }
  let group = new Sums(summed);
  for (const row of rows) {
    if (!suspects.has(row)) {
      if (suspects.size > 1) group.add(row);
      continue;
    }
    const words = wordsIn(row);
    const [labelled, bare] = [words.some(isLabel), words.some((word) => BARE_LABEL.test(word))];
    const standsOut = words.length < usualWords && words.every((word) => isLabel(word) || word.startsWith("="));
    const matches = Math.max(all.rows > 1 ? all.matches(row) : 0, labelled && group.rows > 1 ? group.matches(row) : 0);
    const isFinal = bare && row === last && words.length === 1;
    // One number may match by chance, as the id 3 does under 1 and 2.
    const addsUp = matches > 0 && (words.length === 0 || matches === row.cells.filter(readNumber).length);
    if (labelled ? matches > 0 || standsOut || isFinal : addsUp && words.length < usualWords) {
      totals.add(row);
      group = new Sums(summed);
      continue;
    }
    if (bare || (matches > 0 && all.rows > 2) || (labelled && words.length === 1)) doubtful.push(row);
    group.add(row);
    all.add(row);
  }
  return {
    records: rows.filter((row) => !totals.has(row)),
    notes: totals.size > 0 ? [`Left out as totals: ${named([...totals])}.`] : [],
    warnings: doubtful.length > 0 ? [`Counted as data, but may be a total: ${named(doubtful)}.`] : [],
  };
}

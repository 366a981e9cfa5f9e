// Gives each column its type and its values, and says where that took a guess.
import { readBareDate, readDate } from "./dates.ts";
import { isMissing, type Layout } from "./layout.ts";
import { isCode, isCurrency, isPlain, readNumber } from "./numbers.ts";
import { brief, type Column, claim, type Grid, type Readings, sqlName, type Value } from "./table.ts";

export type FilledColumn = Column & { values: Value[] };
type Convention = "first" | "second";

interface Draft {
  name: string;
  type: Column["type"];
  cells: string[];
  unit?: string;
  /** It has a plain number other than zero. Those are many and need no reading, so they are not among the `readings`. */
  hasPlain?: boolean;
  /** What each distinct text of a column of numbers or dates means. */
  readings: Map<string, Readings>;
  /** The conventions that some cell can only be read by. */
  shown: Set<Convention>;
}

const DATE_NAME = /(?:^|_)(?:date|datum|fecha)(?:_|$)/;
export const CODE_NAME = /(?:^|_)(?:id|code|zip|postcode|phone|sku|ref|no|nr|version|year)$/;
const SAMPLED_CELLS = 200;
const MOST_LABELS = 200;

export function columnsOf({ header, units, records }: Layout, grid: Grid): FilledColumn[] {
  const width = records.reduce((most, { cells }) => Math.max(most, cells.length), header.length);
  const taken = new Set<string>();
  const drafts = Array.from({ length: width }, (_, x) => records.map(({ cells }) => cells[x] ?? "")).flatMap(
    (cells, x) => {
      const title = header[x] ?? "";
      if (!title && !cells.some(Boolean)) return [];
      const name = claim(sqlName(title) || `column_${x + 1}`, taken);
      return { ...draftOf(name, cells, grid), unit: units[x] || /\p{Sc}/u.exec(title)?.[0] };
    },
  );
  const rowOf = (at: number): number => records[at]?.number ?? 0;
  return drafts.flatMap((draft) => {
    if (draft.type === "text") return textColumn(draft);
    // A column that does not show its convention follows the others of its type.
    const peers = drafts.filter(({ type }) => type === draft.type).flatMap(({ shown }) => [...shown]);
    const shown = draft.shown.size > 0 ? draft.shown : new Set(peers);
    const [known] = shown.size === 1 ? shown : [];
    return typedColumns(draft, { known, guess: guessFor(draft, grid), rowOf, taken });
  });
}

function draftOf(name: string, cells: string[], { fractions }: Grid): Draft {
  const text: Draft = { name, cells, type: "text", readings: new Map(), shown: new Set() };
  const present = cells.filter((cell) => !isMissing(cell));
  const step = Math.ceil(present.length / SAMPLED_CELLS);
  const sample = present.filter((_, at) => at % step === 0);
  const fits = (read: typeof readDate): boolean => {
    const count = sample.filter((cell) => read(cell)).length;
    return count > 0 && count * 2 >= sample.length;
  };
  const asDate = DATE_NAME.test(name) ? (cell: string) => readDate(cell) ?? readBareDate(cell) : readDate;
  const type = fits(asDate) ? "date" : fits(readNumber) && !present.some(isCode) ? "number" : "text";
  if (type === "text") return text;

  const draft: Draft = { name, cells, type, readings: new Map(), shown: new Set() };
  const isKey = type === "number" && CODE_NAME.test(name);
  for (const cell of present) {
    if (isKey && !/^\d+(?:\.0)?$/.test(cell)) return text;
    if (type === "number" && isPlain(cell)) {
      draft.hasPlain ||= Number(cell) !== 0;
      if (cell.includes(".") && !fractions?.has(cell)) draft.shown.add("first");
      continue;
    }
    if (draft.readings.has(cell)) continue;
    const readings = type === "date" ? asDate(cell) : readNumber(cell);
    if (!readings) continue;
    draft.readings.set(cell, readings);
    // A stored number says nothing of how the text beside it was typed.
    if (type === "number" && fractions?.has(cell)) readings.second = readings.first;
    else if (readings.first === undefined) draft.shown.add("second");
    else if (readings.second === undefined) draft.shown.add("first");
  }
  // Many different words after numbers are not units: "12 Main", "3B".
  return unitsOf(draft).filter((unit) => unit && !isCurrency(unit)).length > 3 ? text : draft;
}

function unitsOf({ readings, hasPlain }: Draft): string[] {
  const units = new Set<string>(hasPlain ? [""] : []);
  for (const { unit = "", first } of readings.values()) if (unit || first !== 0) units.add(unit);
  return [...units];
}

/** Semicolons go with decimal commas and the day first. Elsewhere, a date without leading zeros is likely American. */
function guessFor({ type, cells }: Draft, { separator }: Grid): Convention {
  if (type === "number") return separator === ";" ? "second" : "first";
  return separator !== ";" && cells.some((cell) => /^\d\/|^\d\d\/\d\//.test(cell)) ? "second" : "first";
}

interface Context {
  known?: Convention;
  guess: Convention;
  rowOf(at: number): number;
  taken: Set<string>;
}

/** The column, followed by those that keep what its reading would lose. */
function typedColumns(draft: Draft, { known, guess, rowOf, taken }: Context): FilledColumn[] {
  const { name, type, cells, readings } = draft;
  const valuesBy = (convention: Convention): Value[] =>
    cells.map((cell) => {
      if (type === "number" && isPlain(cell)) return Number(cell);
      const one = readings.get(cell);
      return one?.[convention] ?? one?.first ?? one?.second ?? null;
    });
  const values = valuesBy(known ?? guess);
  const units = unitsOf(draft);
  const named = units.filter(Boolean);
  const unit = named.length > 1 ? undefined : (named[0] ?? draft.unit);
  const column: FilledColumn = { name, type, unit, values, warnings: [] };
  const columns = [column];
  function beside(suffix: string, kind: Column["type"], kept: Value[]): string {
    const extra = claim(`${name}_${suffix}`, taken);
    columns.push({ name: extra, type: kind, values: kept, warnings: [] });
    return extra;
  }

  const others = known ? values : valuesBy(guess === "first" ? "second" : "first");
  const open = values.findIndex((value, at) => value !== others[at]);
  if (open >= 0)
    column.warnings.push(
      `${name} is ambiguous: "${cells[open]}" in row ${rowOf(open)} was read as ${values[open]}, but may mean ${others[open]}. The column ${beside("other_reading", type, others)} has that reading.`,
    );
  const unread = cells.flatMap((cell, at) => (values[at] === null && !isMissing(cell) ? at : []));
  const mixed = named.length > 1 || (units.length > 1 && !named.every(isCurrency));
  if (unread.length === 0 && !mixed) return columns;
  const kept = `The column ${beside("as_written", "text", cells)} has the text.`;
  const [at = 0] = unread;
  const more = unread.length > 1 ? `, like ${unread.length - 1} more` : "";
  if (unread.length > 0)
    column.warnings.push(
      `In ${name}, "${brief(cells[at] ?? "")}" in row ${rowOf(at)} is not a ${type} and counts as empty${more}. ${kept}`,
    );
  if (mixed)
    column.warnings.push(
      `${name} mixes units (${units
        .map((one) => one || "none")
        .slice(0, 6)
        .join(", ")}), and they were not converted. ${kept}`,
    );
  return columns;
}

function textColumn({ name, cells }: Draft): FilledColumn {
  const labels = [...new Set(cells)].filter(Boolean);
  const warnings: string[] = [];
  const yearless = labels.every((label) => /^\d\d?\/\d\d?$/.test(label)) && labels[0];
  if (yearless) warnings.push(`${name} is kept as text: "${yearless}" has no year, and either part may be the month.`);
  const spellings = new Map<string, string>();
  for (const label of labels.length <= MOST_LABELS ? labels : []) {
    const key = label
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\s+/g, " ")
      .replace(/[.,;]$/, "");
    const other = spellings.get(key) ?? label;
    spellings.set(key, other);
    // SQLite ignores the case of ASCII letters only.
    const [one, two] = [other, label].map((text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
    if (one !== two && warnings.length === 0)
      warnings.push(`${name} has both "${brief(other)}" and "${brief(label)}", which count as different values.`);
  }
  return { name, type: "text", values: cells.map((cell) => cell || null), warnings };
}

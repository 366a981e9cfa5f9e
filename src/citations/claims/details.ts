// The names, numbers and dates of a claim that its evidence lacks.
import { isCalculated } from "./arithmetic.ts";
import { datesIn, daysAndMonths, weekAround } from "./dates.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";
import { hasName, namesToCheck } from "./names.ts";
import { type Figure, figuresIn, standsFor } from "./numbers.ts";
import { convert } from "./units.ts";

/** Reckoned from today or from a year, or a time of day. */
const UNCHECKED_AFTER = /^(?:\+? years ago|:\d\d| ?[ap]\.?m\b|(?:st|nd|rd|th)[ -]century)/i;
/** "Million" and its like in other languages, whose scales are not read. */
const FOREIGN_SCALE = /^ ?(?:[千万萬億亿만억]|[mb]il(?!e\b|es\b|li[mlgs])|mio|mrd|ml[nd]|млн|млрд|милл|тыс|tausend)/i;
/** More often a turn of phrase than a quantity. */
const UNCHECKED_WORD =
  /^(?:one|zero|first|second|dozen|hundred|thousand|[mb]illion|halved|doubled)$|half|third|quarter|fifth|tenth/i;

/** News says "on Monday" or "next June", and an answer works the date out from the page's own. */
const RELATIVE_DAY = /\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|yester|to)day\b|\btomorrow\b/i;
const RELATIVE_YEAR = /\b(?:last|next|previous|following) (?:year|season|spring|summer|autumn|fall|winter)\b/i;

export interface Detail {
  kind: "name" | "date" | "year" | "number";
  text: string;
}

/** `near` is the text whose numbers the claim's may have been calculated from. */
export function missingDetails(claim: string, evidence: Evidence[], near: string): Detail[] {
  const has = (stem: string): boolean => evidence.some(({ stems }) => stems.has(stem));
  const hasAcronym = (stem: string): boolean => evidence.some(({ acronyms }) => acronyms.has(stem));
  const names = namesToCheck(claim).filter((name) => !hasName(name, has, hasAcronym));

  const { dates, rest } = datesIn(claim);
  const hasDate = (day: string): boolean => evidence.some((one) => one.dates.has(day));
  const days = dates.filter(
    ({ readings }) => !(RELATIVE_DAY.test(near) ? readings.flatMap(weekAround) : readings).some(hasDate),
  );

  const figures = figuresIn(rest).filter(
    ({ text, before, after }) =>
      !UNCHECKED_WORD.test(text) && !UNCHECKED_AFTER.test(after) && !FOREIGN_SCALE.test(after) && !/\d:$/.test(before),
  );
  const months = daysAndMonths(dates);
  const undated = near.split("\n").some((line) => {
    const sameMonth = daysAndMonths(datesIn(line).dates).some((month) => months.includes(month));
    return !/\b\d{4}\b/.test(line) && (sameMonth || RELATIVE_YEAR.test(line));
  });
  const absent = figures.filter((figure) => {
    const years = figure.year && undated ? figuresIn(`${Number(figure.text) - 1}; ${Number(figure.text) + 1}`) : [];
    return ![figure, ...years].some((wanted) => evidence.some((one) => hasFigure(one, wanted)));
  });
  const operands = [...figures.filter((figure) => !absent.includes(figure)), ...figuresIn(datesIn(near).rest)];
  return [
    ...names.map((text): Detail => ({ kind: "name", text })),
    ...days.map(({ text }): Detail => ({ kind: "date", text })),
    ...absent
      .filter((figure) => !isCalculated(figure, operands))
      .map((figure): Detail => ({ kind: figure.year ? "year" : "number", text: figure.text })),
  ];
}

function hasFigure({ numbers, english }: Evidence, figure: Figure): boolean {
  const matches = standsFor(figure);
  const isShare = figure.unit?.dimension === "share";
  for (const [unit, values] of numbers) {
    // In prose, a year is never rounded into a quantity. In a table, it may be no year.
    if (unit === "year" && english && !figure.year) {
      if (figure.readings.some(({ value }) => values.has(value))) return true;
      continue;
    }
    for (const value of values) {
      if (matches(unit === "year" ? value : convert(value, unit, figure.unit))) return true;
      if (isShare && value < 1 && matches(value * 100)) return true;
    }
  }
  return false;
}

/** The names, numbers and dates of a claim that a short text lacks, as the claim writes them. */
export function missingFrom(claim: string, evidence: string): string[] {
  return [...new Set(missingDetails(claim, [evidenceOf(evidence)], evidence).map(({ text }) => text))];
}

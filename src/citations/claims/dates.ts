const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)`;
const DAY = String.raw`(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?`;
const DAYS = `${DAY}(?: ?(?:[–-]|to|and) ?${DAY})?`;
const DATE = new RegExp(
  [
    String.raw`(?<![\d.,])\b${DAYS}\.?[\s-](?:of )?${MONTH}\b`,
    String.raw`\b${MONTH}\.?\s(?:the )?${DAYS}\b(?![.,]\d{3}\b)`,
    String.raw`(?<=\b\d{4})[/.-]\d\d?[/.-]\d\d?(?!\d)`,
    String.raw`\b\d\d?[/.-]\d\d?[/.-](?=\d{4}\b)|\b\d\d?/\d\d?/(?=\d\d\b)`,
    String.raw`\b${MONTH}\b`,
  ].join("|"),
  "gi",
);

/** A month, or a day of one. Its year is a number like any other. */
export interface DayOrMonth {
  text: string;
  /** What it may mean, as "3" for March and "3-14" for a day. "4/5/2020" may be in April or in May. */
  readings: string[];
}

/** The dates of a text, and the text with spaces in their place. */
export function datesIn(text: string): { dates: DayOrMonth[]; rest: string } {
  const dates: DayOrMonth[] = [];
  const rest = text.replace(DATE, (written: string, at: number) => {
    const numbers = written.match(/\d+/g)?.map(Number) ?? [];
    const month = MONTHS.findIndex((name) => written.toLowerCase().includes(name)) + 1;
    // "may" and "march" are verbs, and "May" can open a question.
    if (numbers.length === 0 && (/^[a-z]/.test(written) || (at === 0 && written === "May"))) return written;
    const inFigures = [numbers.join("-"), numbers.toReversed().join("-")];
    const named = numbers.length ? numbers.map((day) => `${month}-${day}`) : [`${month}`];
    dates.push({ text: written.replace(/^[/.-]|[/.-]$/g, ""), readings: month ? named : inFigures });
    return " ".repeat(written.length);
  });
  return { dates, rest };
}

/** Everything that these dates vouch for: each day, and its month. */
export function daysAndMonths(dates: DayOrMonth[]): string[] {
  return dates.flatMap(({ readings }) => readings.flatMap((reading) => [reading, reading.replace(/-\d+/, "")]));
}

/** A day's reading, and those of the six days on either side. A month's is left as it is. */
export function weekAround(reading: string): string[] {
  const [month = 1, day] = reading.split("-").map(Number);
  if (!day) return [reading];
  const days = Array.from({ length: 13 }, (_, step) => new Date(Date.UTC(2000, month - 1, day + step - 6)));
  return days.map((date) => `${date.getUTCMonth() + 1}-${date.getUTCDate()}`);
}

// Reads a table's cells as numbers and dates, each with a format that shows it as it was written.

export interface Typed {
  value: number | Date;
  format: string;
}

const AMOUNT = /^([-−+(]?)([A-Z]{0,2}\p{Sc} ?)?([-−]?)(\d[\d., \u00a0\u202f]{0,24}?)( ?%| ?\p{Sc})?(\)?)$/u;
const WITH_POINT = /^(0|[1-9]\d*|[1-9]\d{0,2}(?:[,\s]\d{3})+)(?:\.(\d+))?$/;
const WITH_COMMA = /^(0|[1-9]\d*|[1-9]\d{0,2}(?:[.\s]\d{3})+)(?:,(\d+))?$/;
/** A spreadsheet would round a longer number, such as a card's. */
const MOST_DIGITS = 15;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const DATES = [
  {
    format: "yyyy-mm-dd",
    pattern: /^(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)(?:[T ](?<time>\d\d:\d\d(?::\d\d)?))?$/,
  },
  { format: "d mmm yyyy", pattern: /^(?<day>\d\d?)(?:st|nd|rd|th)? (?<month>[a-z]{3,9})\.?,? (?<year>\d{4})$/i },
  { format: "mmm d, yyyy", pattern: /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/i },
];

/**
 * The value of each cell in a column that is a number or a date. A comma is the decimal mark only where a cell of the
 * column, such as 99,50, can be read in no other way.
 */
export function typedColumn(cells: string[]): (Typed | undefined)[] {
  const needs = (one: RegExp, other: RegExp): boolean =>
    cells.some((cell) => numberIn(cell, one) && !numberIn(cell, other));
  const digits = needs(WITH_COMMA, WITH_POINT) && !needs(WITH_POINT, WITH_COMMA) ? WITH_COMMA : WITH_POINT;
  return cells.map((cell) => numberIn(cell, digits) ?? dateIn(cell));
}

function numberIn(cell: string, digits: RegExp): Typed | undefined {
  const [, sign, before = "", minus, written = "", after = "", closed] = AMOUNT.exec(cell) ?? [];
  const [, whole, fraction = ""] = digits.exec(written) ?? [];
  if (!whole || (sign === "(") !== Boolean(closed)) return undefined;
  const plain = whole.replace(/\D/g, "");
  // With a plus and no unit, a long number is a telephone's.
  if ((plain + fraction).length > MOST_DIGITS || (sign === "+" && plain.length > 6 && !before && !after))
    return undefined;
  const percent = after.endsWith("%");
  const size = Number(`${plain}.${fraction || 0}e${percent ? -2 : 0}`);
  const quoted = (text: string): string => text && `"${text}"`;
  const figures = `${plain === whole ? "0" : "#,##0"}${fraction && `.${"0".repeat(fraction.length)}`}`;
  const shape = `${quoted(before)}${figures}${percent ? "%" : quoted(after)}`;
  const format = closed ? `${shape};(${shape})` : sign === "+" ? `+${shape};-${shape}` : shape;
  return { value: minus || (sign && sign !== "+") ? -size : size, format };
}

/** 03/04/2026 stays text, because it is another day in another country. */
function dateIn(cell: string): Typed | undefined {
  for (const { format, pattern } of DATES) {
    const { year = "", month = "", day = "", time } = pattern.exec(cell)?.groups ?? {};
    const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
    const value = new Date(`${year}-${String(number).padStart(2, "0")}-${day.padStart(2, "0")}T${time ?? "00:00"}Z`);
    // Excel's calendar starts in 1900, and is a day out until March of that year.
    if (Number(year) > 1900 && value.getUTCDate() === Number(day))
      return { value, format: time ? `${format} hh:mm${time.length > 5 ? ":ss" : ""}` : format };
  }
  return undefined;
}

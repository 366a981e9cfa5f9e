// Reads a date in its usual spellings, and gives it in the ISO form that SQLite's functions take.
import type { Readings } from "./table.ts";

const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl"];
const TIME = /(?:T|,? )(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|[-+]\d\d:?\d\d)?$/i;
const YEAR_FIRST = /^(\d{4})(?:[-/.]|年)(\d\d?)(?:[-/.]|月)(\d\d?)日?$/;
/** With points, a short year needs a full day and month, or every version number would be a date. */
const YEAR_LAST = /^(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME =
  /^(?:\p{L}+\.?,? )?(\d\d?)(?:st|nd|rd|th|er|\.)?[- ](?:de |of )?(\p{L}{3,})\.?,?[- ](?:de )?(\d{4}|\d\d)$/u;
const NAME_THEN_DAY = /^(?:\p{L}+\.?,? )?(\p{L}{3,})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$/u;
/** Spreadsheets count days from here. */
const SERIAL_EPOCH = Date.UTC(1899, 11, 30);
const LONGEST = 60;

let months: Map<string, number> | undefined;

function monthCalled(name: string): number {
  months ??= new Map(
    LANGUAGES.flatMap((language) => {
      const names = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
      return Array.from({ length: 12 }, (_, month) => names.format(Date.UTC(2000, month)).toLowerCase()).flatMap(
        (full, month) => [full, full.slice(0, 3), full.slice(0, 4)].map((form) => [form, month + 1] as const),
      );
    }),
  );
  return months.get(name.toLowerCase()) ?? 0;
}

/** The first reading puts the day before the month, and the second after it. */
export function readDate(text: string): Readings | undefined {
  if (text.length < 6 || text.length > LONGEST) return undefined;
  const time = text.includes(":") ? TIME.exec(text) : null;
  const [first, second] = daysIn(text.slice(0, time?.index)).map((day) => day && day + (time ? clockOf(time) : ""));
  return first || second ? { first, second } : undefined;
}

function daysIn(text: string): (string | undefined)[] {
  const both = (day?: string): (string | undefined)[] => [day, day];
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst) return both(iso(yearFirst[1], yearFirst[2], yearFirst[3]));
  const [, one, mark, other, year] = YEAR_LAST.exec(text) ?? [];
  if (year) return [iso(year, other, one), mark === "." && iso(year, other, one) ? undefined : iso(year, one, other)];
  const dayFirst = DAY_THEN_NAME.exec(text);
  if (dayFirst) return both(iso(dayFirst[3], monthCalled(dayFirst[2] ?? ""), dayFirst[1]));
  const nameFirst = NAME_THEN_DAY.exec(text);
  return nameFirst ? both(iso(nameFirst[3], monthCalled(nameFirst[1] ?? ""), nameFirst[2])) : [];
}

/** A year of two digits falls between 1950 and 2049. */
function iso(year = "", month: string | number = 0, day = ""): string | undefined {
  const full = year.length === 2 ? `${Number(year) < 50 ? 20 : 19}${year}` : year;
  const date = new Date(Date.UTC(Number(full), Number(month) - 1, Number(day)));
  if (date.getUTCMonth() !== Number(month) - 1) return undefined;
  return `${full}-${String(month).padStart(2, "0")}-${day.padStart(2, "0")}`;
}

function clockOf([, hours, minutes, seconds = ":00", half, zone = ""]: RegExpExecArray): string {
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const offset = zone.replace(/^(?:z|utc)$/i, "").replace(/(?<=^.\d\d)(?=\d)/, ":");
  const clock = ` ${String(hour).padStart(2, "0")}:${minutes}${seconds}${offset}`;
  return clock === " 00:00:00" ? "" : clock;
}

/** A date that lost its format, as 45323 or 20240201. Only a column's name can tell that it is not a quantity. */
export function readBareDate(text: string): Readings | undefined {
  if (/^\d{8}$/.test(text)) return readDate(text.replace(/(....)(..)/, "$1-$2-"));
  if (!/^[2-6]\d{4}(?:\.\d+)?$/.test(text)) return undefined;
  return readDate(`${new Date(SERIAL_EPOCH + Math.round(Number(text) * 86_400) * 1000).toISOString().slice(0, 19)}`);
}

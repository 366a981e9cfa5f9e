import { format, getFormatInfo, isValidFormat } from "numfmt";

/** The days between the starts of Excel's two calendars, in 1900 and in 1904. */
const DAYS_TO_1904 = 1462;
/** A number as it is shown. The power in a unit, as in kg/m3, is not one. */
const DIGITS = /(?!(?<=\d.*\p{L})[23]\b)\d[\d,]*(?:\.\d+)?|(?<!\p{L})\.\d+/gu;

/**
 * How to write the numbers that have an Excel format code. A number keeps what the format says of its meaning, such as
 * a currency, a percentage or leading zeros, but is not rounded. Dates are written as ISO dates, whatever their format.
 */
export function numberFormat(written: string, from1904: boolean): (value: number) => string {
  // A locale, as in [$€-407], would change the separators, and 1.234 must mean the same in every cell.
  const code = written.replace(/(?<=\[\$[^\]-]*)-[^\]]+/g, "").replaceAll("[$]", "");
  if (!code || code === "General" || !isValidFormat(code)) return exact;
  const { isDate, isPercent, scale, type } = getFormatInfo(code);
  if (isDate) return dateFormat(code, from1904);
  if (type === "fraction" || type === "scientific" || (scale !== 1 && !isPercent)) return exact;
  return (value) => {
    // A format may show that a number is negative by brackets or only by its colour, so the sign is written here.
    const signed = format(code, value, { throws: false });
    const shown = (value < 0 ? signed.replace(/\((.*\d.*)\)|(?<!\p{L})[-−]/gu, "$1") : signed).trim();
    const numbers = shown.match(DIGITS) ?? [];
    if (numbers.length === 0) return /\p{L}/u.test(shown) && value > 0 ? shown : exact(value);
    // A telephone number or a postcode is to be read as it is shown.
    const isCode = numbers.length > 1 || /^0\d/.test(shown);
    const unsigned = isCode ? shown : shown.replace(DIGITS, exact(Math.abs(value) * (isPercent ? 100 : 1)));
    return (value < 0 ? "-" : "") + unsigned.replace(/^\+/, "");
  };
}

function dateFormat(code: string, from1904: boolean): (value: number) => string {
  const isElapsed = /\[(?:h+|m+|s+)\]/i.test(code);
  const isTime = getFormatInfo(code).type === "time";
  const clock = `hh:mm:ss${/s\.0/i.test(code) ? ".000" : ""}`;
  return (value) => {
    if (isElapsed) return (value < 0 ? "-" : "") + format(code, Math.abs(value));
    if (value >= 0 && value < 1) return format(clock, value);
    // A sum of times may pass 24 hours. One of many years is a date that is shown by its time alone.
    if (isTime && value > 0 && value < 1000) return format("[h]:mm:ss", value);
    return format(`yyyy-mm-dd ${clock}`, value + (from1904 ? DAYS_TO_1904 : 0)).replace(/ 00:00:00$/, "");
  };
}

/** Excel shows 15 digits, and what lies beyond them is rounding noise. */
function exact(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

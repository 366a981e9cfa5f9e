const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

type Part = string | number | null | undefined;

/** YYYY-MM-DD, or as much of it as is given and valid. The month may be a name. */
export function dateFromParts(year?: Part, month?: Part, day?: Part): string | undefined {
  if (!/^[12]\d{3}$/.test(String(year))) return undefined;
  const monthNumber = Number(month) || MONTHS.indexOf(String(month).slice(0, 3).toLowerCase()) + 1;
  if (monthNumber < 1 || monthNumber > 12) return String(year);
  const date = new Date(Date.UTC(Number(year), monthNumber - 1, Number(day)));
  if (date.getUTCMonth() === monthNumber - 1) return date.toISOString().slice(0, 10);
  return `${year}-${String(monthNumber).padStart(2, "0")}`;
}

/** The day as written in an ISO 8601 or RFC 2822 time. `Date.parse` would shift zones and guess at anything else. */
export function dateFromText(text: string | null | undefined): string | undefined {
  const iso = text?.match(/^(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:$|T| \d\d:)/)?.slice(1);
  const rfc = text?.match(/^(?:\w{3}, )?(\d\d?) ([a-z]{3}) (\d{4})\b/i)?.slice(1);
  const date = dateFromParts(...(iso ?? rfc?.reverse() ?? []));
  // A missing timestamp often arrives as zero.
  return date === "1970-01-01" ? undefined : date;
}

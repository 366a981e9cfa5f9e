import type { ParsingComponents } from "chrono-node/en";
import { UserError } from "../../core/errors.ts";
import { offsetIn } from "../../modes/index.ts";

const DAY_MS = 86_400_000;
const DURATION = /^(?:(?:the )?(?:last|past) )?(\d+(?:\.\d+)?|an?|one|two|three|few) ?([a-z]+)$/i;

/** The start of a period that reaches up to now, from words such as "Monday", "3 days" or "2 March". */
export async function sinceOf(given: string, now = Date.now(), zone?: string): Promise<number> {
  const { parse } = await import("chrono-node/en");
  const words = given
    .slice(0, 100)
    .trim()
    .replace(/^(?:since|from|for|over|in) /i, "");
  // A person's times are in their own zone. The model's are in TZ, or else in UTC.
  const reference = { instant: new Date(now), timezone: zone ? offsetIn(zone, now) : process.env.TZ ? undefined : 0 };
  const [, count, unit] = DURATION.exec(words) ?? [];
  const [ago] = count ? parse(`${count} ${unit} ago`, reference).filter(({ text }) => text.endsWith("ago")) : [];
  const start = (ago ?? parse(words, reference)[0])?.start;
  if (!start) throw new UserError(`I cannot tell when "${words}" is. Say it like "Monday", "3 days" or "2026-03-02".`);
  if (!ago && !start.isCertain("hour"))
    for (const part of ["hour", "minute", "second", "millisecond"] as const)
      (start as ParsingComponents).imply(part, 0);
  const date = start.date();
  if (date.getTime() <= now) return date.getTime();
  // A weekday, a date or an hour by itself means the last one.
  if (start.isCertain("year")) throw new UserError(`"${words}" is in the future. Give a time in the past.`);
  if (start.isCertain("month")) return date.setFullYear(date.getFullYear() - 1);
  return date.getTime() - (start.isCertain("weekday") ? 7 : 1) * DAY_MS;
}

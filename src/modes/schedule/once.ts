// Reads one time in the future, such as "Friday at 9" or "in 20 minutes", by the clocks of one zone.
import type { ParsedResult } from "chrono-node/en";
import { Cron } from "croner";
import { UserError } from "../../core/errors.ts";
import { LATEST_AFTERNOON_HOUR, USUAL_HOUR } from "./recurring.ts";
import { offsetIn, withoutZone } from "./time-zone.ts";

const USAGE = 'Say it like "in 20 minutes", "tomorrow at 9", "Friday 17:00" or "3 March at noon Paris time".';
const DAY_MS = 86_400_000;
const LONGEST_MS = 10 * 366 * DAY_MS;

/** `named` is the zone, if the words gave one. */
export async function timeFrom(
  when: string,
  usual: string,
  now: number,
): Promise<{ at: number; timezone: string; named?: string }> {
  const { parse } = await import("chrono-node/en");
  const [said, named] = withoutZone(when.slice(0, 200).trim().replace(/[.,]$/, ""));
  const timezone = named ?? usual;
  const words = reworded(said, timezone, now);
  if (
    /\b(?:0?\d|1[0-2])[/.](?:0?\d|1[0-2])(?:[/.]\d+)?(?![\d:.]| ?[ap]m)/.test(
      words.replace(/\bat \d\d?\.\d\d|\bin [\d.]+/, ""),
    )
  )
    throw new UserError(`That date can be read in two ways. Give its month by name. ${USAGE}`);
  const [found, ...others] = parse(
    words,
    { instant: new Date(now), timezone: offsetIn(timezone, now) },
    { forwardDate: true },
  );
  const unread = words
    .replace(found?.text ?? "", "")
    .replace(/\b(?:on|at|in|the|by|this|o['’]clock|from now)\b|\W/gi, "");
  if (!found || others.length > 0 || unread) throw new UserError(`I cannot tell when "${said}" is. ${USAGE}`);
  const elapses = found.tags().has("result/relativeDateAndTime") && /\b(?:\d+ ?[smh]|sec|min|hour|hr)/i.test(words);
  const at = elapses ? found.date().getTime() : byTheClock(found, timezone, now);
  if (!at || at <= now) throw new UserError(`"${said}" has already passed. ${USAGE}`);
  if (at > now + LONGEST_MS) throw new UserError("That is more than ten years away.");
  return { at, timezone, named };
}

/** Puts what the parser does not know in words that it does. */
function reworded(words: string, timeZone: string, now: number): string {
  const monthOf = (day: string): string => {
    const dates = Array.from({ length: 63 }, (_, ahead) => new Date(now + ahead * DAY_MS));
    const next = dates.find(
      (date) => Number(date.toLocaleDateString("en", { timeZone, day: "numeric" })) === Number(day),
    );
    return next?.toLocaleDateString("en", { timeZone, month: "long" }) ?? "";
  };
  return words
    .replace(/\ban hour and a half\b/i, "90 minutes")
    .replace(/\b(?:(?:at|by) )?(?:(?:the )?end of (?:the )?day|eod)\b/i, "at 17:00")
    .replace(/\bmidnight\b/i, "23:59")
    .replace(
      /(?<!\bin (?:\d+ ?[a-z]+,? (?:and )?)?)\b(\d\d?)h(\d\d)?\b/i,
      (_, hour, minute = "00") => `${hour}:${minute}`,
    )
    .replace(/^(?:on )?the (\d\d?)(?:st|nd|rd|th)(?= at |$)/i, (_, day) => `${day} ${monthOf(day)}`);
}

/** The zone's offset on that day may not be today's, so the clock's reading is handed to a calendar that knows. */
function byTheClock(found: ParsedResult, timezone: string, now: number): number | undefined {
  const { start, text } = found;
  const minute = start.isCertain("hour") ? start.get("minute") : 0;
  const [year, month, day] = (["year", "month", "day"] as const).map((part) => start.get(part));
  const two = (part: unknown): string => String(part).padStart(2, "0");
  // The parser moves a time that it thinks is past to the next week or year, before am or pm is settled.
  const patternAt = (hour: number): string => {
    const isExact =
      start.isCertain("year") || start.isCertain("month") !== start.isCertain("day") || /\bnext\b/i.test(text);
    if (isExact) return `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}:00`;
    if (start.isCertain("day")) return `${minute} ${hour} ${day} ${month} *`;
    return `${minute} ${hour} * * ${start.isCertain("weekday") ? start.get("weekday") : "*"}`;
  };
  const next = (hour: number): number | undefined =>
    new Cron(patternAt(hour), { timezone }).nextRun(new Date(now))?.getTime();

  const hour = start.get("hour") ?? 0;
  if (!start.isCertain("hour")) return next(/afternoon|evening|night/i.test(text) ? hour : USUAL_HOUR);
  if (start.isCertain("meridiem") || hour === 0 || hour >= 12 || /morning|\b0\d[:.]/i.test(text)) return next(hour);
  if (hour <= LATEST_AFTERNOON_HOUR) return next(hour + 12);
  // "At 8", said in the afternoon, and "today at 8", said after eight, mean the evening.
  const [morning = Infinity, evening = Infinity] = [next(hour), next(hour + 12)];
  const isAfternoon = (now / 60_000 + offsetIn(timezone, now)) % 1440 >= 720;
  const namesDay = start.isCertain("day") || start.isCertain("weekday");
  const at = morning === Infinity || (isAfternoon && !namesDay) ? Math.min(morning, evening) : morning;
  return at === Infinity ? undefined : at;
}

// Reads one time in the future, such as "Friday at 9" or "in 20 minutes", by the clocks of one zone.
import type { ParsingComponents } from "chrono-node/en";
import { Cron } from "croner";
import { UserError } from "../../core/errors.ts";
import { zoneAt } from "./time-zone.ts";

const USAGE = 'Say it like "in 20 minutes", "tomorrow at 9", "Friday 17:00" or "3 March at noon Paris time".';
const USUAL_HOUR = 9;
/** Nobody who says "at 3" means the night. */
const LATEST_AFTERNOON_HOUR = 6;
const LONGEST_MS = 10 * 366 * 86_400_000;

/** `named` is the zone, if the words gave one. */
export async function timeFrom(
  when: string,
  usual: string,
  now: number,
): Promise<{ at: number; timezone: string; named?: string }> {
  const { parse } = await import("chrono-node/en");
  const [words, named] = withoutZone(when.slice(0, 200).trim().replace(/[.,]$/, ""));
  if (
    /\b(?:0?\d|1[0-2])[/.](?:0?\d|1[0-2])(?:[/.]\d+)?(?![\d:.]| ?[ap]m)/.test(
      words.replace(/\bat \d\d?\.\d\d|\bin [\d.]+/, ""),
    )
  )
    throw new UserError(`That date can be read in two ways. Give its month by name. ${USAGE}`);
  const timezone = named ?? usual;
  const [found, ...others] = parse(
    words,
    { instant: new Date(now), timezone: offsetIn(timezone, now) },
    { forwardDate: true },
  );
  const unread = words
    .replace(found?.text ?? "", "")
    .replace(/\b(?:on|at|in|the|by|this|o['’]clock|from now)\b|\W/gi, "");
  if (!found || others.length > 0 || unread) throw new UserError(`I cannot tell when "${words}" is. ${USAGE}`);
  const start = found.start as ParsingComponents;
  const elapses = found.tags().has("result/relativeDateAndTime") && /\b(?:\d+ ?[smh]|sec|min|hour|hr)/i.test(words);
  const at = elapses ? start.date().getTime() : byTheClock(start, found.text, timezone, now);
  if (!at || at <= now) throw new UserError(`"${words}" has already passed. ${USAGE}`);
  if (at > now + LONGEST_MS) throw new UserError("That is more than ten years away.");
  return { at, timezone, named };
}

/** The zone's offset on that day may not be today's, so the clock's reading is handed to a calendar that knows. */
function byTheClock(start: ParsingComponents, text: string, timezone: string, now: number): number | undefined {
  const timed = start.isCertain("hour") || /morning|afternoon|evening|night/i.test(text);
  const hour = start.get("hour") ?? 0;
  const afternoon =
    !start.isCertain("meridiem") && hour >= 1 && hour <= LATEST_AFTERNOON_HOUR && !/morning|\b0\d[:.]/i.test(text);
  const early = /morning/i.test(text) && !start.isCertain("hour");
  const clock = timed && !early ? [hour + (afternoon ? 12 : 0), start.get("minute")] : [USUAL_HOUR, 0];
  const hasDay = start.isCertain("day") || start.isCertain("weekday");
  const two = (part: number | null | undefined): string => String(part).padStart(2, "0");
  const pattern = hasDay
    ? `${start.get("year")}-${two(start.get("month"))}-${two(start.get("day"))}T${clock.map(two).join(":")}:00`
    : `${clock[1]} ${clock[0]} * * *`;
  const next = (given: string): number | undefined => new Cron(given, { timezone }).nextRun(new Date(now))?.getTime();
  // "Friday at 9", said on a Friday at ten, is a week away.
  return (
    next(pattern) ??
    (start.isCertain("weekday") && !start.isCertain("day")
      ? next(`${clock[1]} ${clock[0]} * * ${start.get("weekday")}`)
      : undefined)
  );
}

/** A zone comes last, in up to four words. */
function withoutZone(when: string): [string, string?] {
  const words = when.replace(/ (?:my|local) time$/i, "").split(/\s+/);
  for (let count = Math.min(4, words.length - 1); count > 0; count--) {
    const tail = words.slice(-count).join(" ");
    if (/^(?:\d|[ap]m\b|at\b|noon|midnight|\w+day\b|tomorrow)/i.test(tail)) continue;
    const [zone, rest] = zoneAt(tail);
    if (zone && !rest) return [words.slice(0, -count).join(" "), zone];
  }
  return [words.join(" ")];
}

/** In minutes ahead of UTC. */
function offsetIn(timeZone: string, at: number): number {
  const clock = new Date(at).toLocaleString("sv-SE", { timeZone }).replace(" ", "T");
  return Math.round((Date.parse(`${clock}Z`) - at) / 60_000);
}

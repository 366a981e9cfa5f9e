import { Cron } from "croner";
import { UserError } from "../../core/errors.ts";
import { withoutZone, zoneAt, zoneOf } from "./time-zone.ts";

const USAGE =
  "Give a schedule, a time zone and a goal, as in `daily 09:00 Europe/Paris new tidal power projects`. A schedule is `hourly`, `every 6 hours`, `daily 09:00 and 17:00`, `weekdays 9am`, `monday and thursday 09:00` or a five-field cron line.";
const IN_PLAIN_WORDS =
  'Say it like "every Monday at 9", "weekdays at 17:00", "every 6 hours" or "every month on the 1st".';
export const USUAL_HOUR = 9;
/** Nobody who says "at 3" means the night. */
export const LATEST_AFTERNOON_HOUR = 6;
const NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight"];
/** An hour with nothing that says which half of the day it is in. */
const BARE_HOUR = /(?<=\b(?:at|and|days?),? )([1-9]|1[0-2])(?=(?:[:.]\d\d)?(?![\w:.])(?! ?[ap]\.?m| in the))/gi;
const HOURS: Record<string, number> = { afternoon: 14, evening: 18, night: 21 };
const SHORTEST_GAP_MINUTES = 15;
const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DAY = String.raw`(?:daily|(?:day|weekday|weekend|(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?)s?)\b`;
const AND = "(?:,? and |,? ?& ?|, ?| ?/ ?)";
const DAY_LIST = `(?:every |each |weekly (?:on )?|on )?(?<days>${DAY}(?:(?:${AND}| ?[–+-] ?| to | through )(?:on )?${DAY})*)`;
const HALF = String.raw`(?: ?[ap]\.?m\b\.?| in the (?:morning|afternoon|evening))`;
const TIME = String.raw`(?:noon|midnight|\d\d?(?:[:.h]\d\d|h)?(?:${HALF}| o['’]clock)?)(?![\w:])`;
/** A bare number is a further time only after "and", because a goal may begin with one, as in "10 best films". */
const CLEAR_TIME = String.raw`(?:noon|midnight|\d\d?(?:[:.]\d\d)?${HALF}|\d\d?[:h]\d\d)(?![\w:])`;
const TIME_LIST = String.raw`(?:at )?(?<times>${TIME}(?:(?:${AND}| )(?:at )?${CLEAR_TIME}|(?:,\d\d?)*(?:,? and | & |,)(?:at )?${TIME})*)`;
const IN_WORDS = [new RegExp(`^${DAY_LIST},? ${TIME_LIST}`), new RegExp(`^${TIME_LIST},? ${DAY_LIST}`)];
const MONTHLY = new RegExp(
  String.raw`^(?:monthly|(?:every|each) month)(?: on the (\d\d?)(?:st|nd|rd|th)?)?(?:,? at (${TIME}))?`,
);
const INTERVAL = /^(?:hourly|every (?:(\d+) ?)?(h|hours?|min|mins|minutes?))\b/;
const FIELD = String.raw`(?:[\d*][\d*,/-]{0,60}|[a-z]{3}(?:[,-][a-z]{3}){0,11})`;
const CRON = new RegExp(String.raw`^[\d*][\d*,/-]{0,60}(?: ${FIELD}){4}(?= |$)`, "i");
/** What is left of a schedule that was only partly understood. */
const MORE_SCHEDULE = new RegExp(
  String.raw`^(?:(?:and|or|except|but|then|also)\b|[&+]|(?:to|until|till|[–-]) ?\d|at \d|at night|(?:from |between )?${TIME} ?(?:to|until|and|[–-]) ?${TIME}|(?:on|every) ${DAY}|${CLEAR_TIME})`,
  "i",
);

export interface Recurrence {
  cron: string;
  timezone: string;
}

/** Reads `SCHEDULE [ZONE] GOAL`. With no zone named, the schedule is in `usual`. */
export function parseWatch(text: string, usual = zoneOf()): Recurrence & { goal: string } {
  const { rest: goal, zone = usual, cron } = parseSchedule(text);
  if (!goal) throw new UserError(`The goal is missing. ${USAGE}`);
  return { goal, ...checked({ cron, timezone: zone }) };
}

export function recurs(when: string): boolean {
  return (
    /\b(?:hourly|daily|weekly|monthly|everyday|week(?:day|end)s|(?:mon|tues|wednes|thurs|fri|satur|sun)days|once a|(?:every|each) \w+|\w+day to \w+day)\b/i.test(
      when,
    ) || CRON.test(when.trim())
  );
}

/** Reads a schedule as people say it, which may leave out the hour. `named` is the zone, if it gave one. */
export function recurrenceOf(when: string, usual: string): Recurrence & { named?: string } {
  const [words, named] = withoutZone(when.trim().replace(/[.,]$/, ""));
  const said = reworded(words);
  if (/\bevery (?:other|\d+ (?:day|week|month))/i.test(said))
    throw new UserError(`I can repeat by the hour, day, week or month, but cannot skip one. ${IN_PLAIN_WORDS}`);
  const part = /\b(morning|afternoon|evening|night)s?\b/i.exec(said)?.[1]?.toLowerCase() ?? "";
  const days = said
    .replace(/^(every|each) (?:morning|afternoon|evening|night)\b/i, "$1 day")
    .replace(/(?<!\d) (?:in the )?(?:morning|afternoon|evening|night)s?\b/i, (found, at, all) =>
      /\d in the$/.test(all.slice(0, at)) ? found : "",
    );
  const isOn24HourClock = /\b(?:1[3-9]|2[0-3])[:.]\d\d/.test(days);
  const timed = /\d|noon|midnight|hour/i.test(days)
    ? days.replace(BARE_HOUR, (hour) => (isOn24HourClock ? hour : String(hourIn(part, Number(hour)))))
    : days.replace(new RegExp(`^${DAY_LIST}`, "i"), `$& ${HOURS[part] ?? USUAL_HOUR}:00`);
  const { cron, zone = named, rest } = monthly(timed) ?? parseSchedule(timed, IN_PLAIN_WORDS);
  if (rest) throw new UserError(`I did not understand "${rest.slice(0, 30)}". ${IN_PLAIN_WORDS}`);
  return { ...checked({ cron, timezone: zone ?? usual }), named: zone };
}

/** Puts the other ways to say a schedule in the words that the patterns know. */
function reworded(words: string): string {
  return words
    .replace(new RegExp(`\\b(?:${NUMBERS.join("|")})\\b`, "gi"), (word) => String(NUMBERS.indexOf(word.toLowerCase())))
    .replace(/\beveryday\b/i, "every day")
    .replace(/\bonce an? /i, "every ")
    .replace(/\b(?:working|business|work) ?day/i, "weekday")
    .replace(/^(on the \d+\w*) of (?:every|each) month/i, "every month $1")
    .replace(/\b(?:every|each) week\b(?: on)?|\bweekly\b(?: on)?/i, (_, at, all) =>
      new RegExp(DAY, "i").test(all) ? (at ? "" : "every") : "every monday",
    );
}

/** The hour on a 24-hour clock, given the part of the day that was named, if any. */
function hourIn(part: string, hour: number): number {
  if (part === "night" && (hour === 12 || hour < 5)) return hour % 12;
  const isLate = part ? part !== "morning" : hour <= LATEST_AFTERNOON_HOUR;
  return isLate && hour < 12 ? hour + 12 : hour;
}

function monthly(when: string): ReturnType<typeof parseSchedule> | undefined {
  const [found, day = "1", times = "9"] = MONTHLY.exec(when.toLowerCase()) ?? [];
  if (!found) return undefined;
  if (Number(day) > 28) throw new UserError("Some months have no such day. Choose one from the 1st to the 28th.");
  const [zone, rest] = zoneAt(when.slice(found.length).trim());
  return { cron: `${timeFields(times)} ${day} * *`, zone, rest };
}

function parseSchedule(text: string, usage = USAGE): { cron: string; zone?: string; rest: string } {
  const line = text
    .trim()
    .replace(/\s+/g, " ")
    .replace(/^["“`]([^"”`]{1,200})["”`]/, "$1");
  const [cron, length] = scheduleAt(line, usage);
  const tail = line.slice(length).replace(/^[ ,]+/, "");
  if (/^\*(?: |$)/.test(tail))
    throw new UserError("A cron line has five fields here: minute, hour, day, month and weekday.");
  const [zone, rest] = zoneAt(tail);
  if (MORE_SCHEDULE.test(rest))
    throw new UserError(`I could not tell where the schedule ends, at "${rest.slice(0, 30)}". ${usage}`);
  return { cron, zone, rest };
}

function checked(recurrence: Recurrence): Recurrence {
  const times = upcoming(recurrence);
  if (times.length === 0) throw new UserError("That schedule never comes round. Check its day and month.");
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < SHORTEST_GAP_MINUTES * 60_000))
    throw new UserError(`A schedule may come round every ${SHORTEST_GAP_MINUTES} minutes at most.`);
  return recurrence;
}

function upcoming({ cron, timezone }: Recurrence): number[] {
  try {
    return new Cron(cron, { timezone }).nextRuns(5).map((date) => date.getTime());
  } catch {
    throw new UserError(`That is not a valid schedule and time zone. ${USAGE}`);
  }
}

/** The cron line that the text starts with, or spells in words, and how much of the text that takes. */
function scheduleAt(line: string, usage: string): [cron: string, length: number] {
  const lower = line.toLowerCase();
  const [interval, count = "1", unit = "h"] = INTERVAL.exec(lower) ?? [];
  if (interval) return [cronEvery(Number(count) * (unit.startsWith("h") ? 60 : 1)), interval.length];
  const words = IN_WORDS.map((pattern) => pattern.exec(lower)).find(Boolean);
  if (words?.groups) {
    const { times = "", days = "" } = words.groups;
    return [`${timeFields(times)} * * ${dayField(days)}`, words[0].length];
  }
  const [cron] = CRON.exec(line) ?? [];
  if (!cron) throw new UserError(usage);
  return [cron, cron.length];
}

/** Cron counts afresh in each hour and each day, so only an interval that divides one of those comes out even. */
function cronEvery(minutes: number): string {
  if (minutes === 60) return "0 * * * *";
  if (60 % minutes === 0) return `*/${minutes} * * * *`;
  if (minutes % 60 === 0 && 1440 % minutes === 0) return `0 */${minutes / 60} * * *`;
  throw new UserError("The interval must be 15, 20 or 30 minutes, or 1, 2, 3, 4, 6, 8, 12 or 24 hours.");
}

/** The minute and the hours of a cron line. */
function timeFields(list: string): string {
  const spelled = list
    .replaceAll("in the morning", "am")
    .replace(/in the \w+/g, "pm")
    .replace("noon", "12pm")
    .replace("midnight", "12am");
  const times = [...spelled.matchAll(/(\d+)(?:[:.h](\d\d))? ?(?:([ap])\.?m)?/g)].map(
    ([, digits, minute = "0", half]) => {
      const hour = Number(digits);
      return { hour: half && hour <= 12 ? (hour % 12) + (half === "p" ? 12 : 0) : hour, minute: Number(minute), half };
    },
  );
  if (times.at(-1)?.half === "p" && times.some(({ hour, half }) => !half && hour < 12) && !/\bnoon/.test(list))
    throw new UserError("Say am or pm after each time, or use the 24-hour clock.");
  const minutes = new Set(times.map(({ minute }) => minute));
  if (minutes.size > 1)
    throw new UserError("The times must share their minutes, as 09:30 and 17:30 do. Or set one for each.");
  return `${[...minutes]} ${[...new Set(times.map(({ hour }) => hour))]}`;
}

/** The weekdays of a cron line. */
function dayField(list: string): string {
  if (/\bda(?:ily|ys?)\b/.test(list)) return "*";
  const numbered = list
    .replace(/weekdays?/g, "1-5")
    .replace(/weekends?/g, "6,0")
    .replace(new RegExp(DAY, "g"), (day) => String(DAYS.indexOf(day.slice(0, 3))))
    .replace(/ ?(?:[–-]|to|through) ?/g, "-");
  // A range that passes Sunday, such as Friday to Monday, has to be written as two.
  const ranges = numbered.match(/\d(?:-\d)?/g) ?? [];
  return ranges
    .map((range) => range.replace(/(\d)-(\d)/, (_, from, to) => (from > to ? `${from}-6,0-${to}` : range)))
    .join(",");
}

export function nextTime({ cron, timezone }: Recurrence, since: number): number | undefined {
  return new Cron(cron, { timezone }).nextRun(new Date(since))?.getTime();
}

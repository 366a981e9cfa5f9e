import { Cron } from "croner";
import { UserError } from "../../core/errors.ts";
import type { Watch } from "./events.ts";

const USAGE =
  "Give a schedule, a time zone and a goal, as in `daily 09:00 Europe/Paris new tidal power projects`. A schedule is `hourly`, `daily 09:00`, `weekdays 09:00`, `monday 09:00` or a five-field cron line.";
const SHORTEST_GAP_MINUTES = 15;
const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const IN_WORDS =
  /^(?:every |weekly (?:on )?)?(daily|day|weekday|(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?)(?:day)?)s? (?:at )?(\d{1,2})(?:[:.](\d\d))?(?: ?([ap])\.?m\b\.?)?(?![\w:])/i;
const FIELD = String.raw`(?:[\d*][\d*,/-]{0,60}|[a-z]{3}(?:[,-][a-z]{3}){0,11})`;
const CRON = new RegExp(String.raw`^[\d*][\d*,/-]{0,60}(?: ${FIELD}){4}(?= |$)`, "i");
const ZONE =
  /^(?:(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)\/\S+|UTC|GMT)$/i;
const ABBREVIATION = /^(?:[ECMP][SD]?T|[CEW]ES?T|BST|IST|JST|AE[SD]T|(?:UTC|GMT)[+-]\S+)$/;

/** Reads `SCHEDULE [ZONE] GOAL`. With no zone, the schedule is in UTC. */
export function parseWatch(text: string): Watch {
  const line = text
    .trim()
    .replace(/\s+/g, " ")
    .replace(/^["“`]([^"”`]{1,200})["”`]/, "$1");
  const [cron, length] = scheduleAt(line);
  const tail = line.slice(length).replace(/^[ ,]+/, "");
  const [first = "", ...rest] = tail.replace(/^(?:in )?\(?(\S{3,60}?)\)?[,:]?(?= |$)/, "$1").split(" ");
  if (first === "*") throw new UserError("A cron line has five fields here: minute, hour, day, month and weekday.");
  if (ABBREVIATION.test(first))
    throw new UserError(`${first} is ambiguous. Name the time zone by its city, as in America/New_York.`);
  const [timezone, words] = ZONE.test(first) ? [first, rest] : ["UTC", [tail]];
  const watch = { goal: words.join(" "), cron, timezone };
  if (!watch.goal) throw new UserError(`The goal is missing. ${USAGE}`);
  const times = upcoming(watch);
  if (times.length === 0) throw new UserError("That schedule never comes round. Check its day and month.");
  if (times.some((time, index) => time - (times[index - 1] ?? 0) < SHORTEST_GAP_MINUTES * 60_000)) {
    throw new UserError(`A watch may run every ${SHORTEST_GAP_MINUTES} minutes at most.`);
  }
  return watch;
}

function upcoming({ cron, timezone }: Watch): number[] {
  try {
    return new Cron(cron, { timezone }).nextRuns(5).map((date) => date.getTime());
  } catch {
    throw new UserError(`That is not a valid schedule and time zone. ${USAGE}`);
  }
}

/** The cron line that the text starts with, or spells in words, and how much of the text that takes. */
function scheduleAt(line: string): [cron: string, length: number] {
  if (/^hourly\b/i.test(line)) return ["0 * * * *", "hourly".length];
  const [words, day = "", hour, minute = "0", half] = IN_WORDS.exec(line.toLowerCase()) ?? [];
  if (words) {
    const days = day === "weekday" ? "1-5" : day.startsWith("da") ? "*" : DAYS.indexOf(day.slice(0, 3));
    const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (half === "p" ? 12 : 0) : Number(hour);
    return [`${Number(minute)} ${hours} * * ${days}`, words.length];
  }
  const [cron] = CRON.exec(line) ?? [];
  if (!cron) throw new UserError(USAGE);
  return [cron, cron.length];
}

export function nextTime({ cron, timezone }: Watch, since: number): number | undefined {
  return new Cron(cron, { timezone }).nextRun(new Date(since))?.getTime();
}

export function describeWatch(watch: Watch, since: number): string {
  const format = { timeZone: watch.timezone, dateStyle: "medium", timeStyle: "short" } as const;
  return `next on ${new Date(nextTime(watch, since) ?? since).toLocaleString("en-GB", format)} (${watch.timezone})`;
}

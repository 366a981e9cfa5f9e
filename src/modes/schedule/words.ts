// Says a schedule back, so that people can see that it was understood.
import type { Recurrence } from "./recurring.ts";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const NAMED: Record<string, string> = { "*": "day", "1-5": "weekday", "6,0": "Saturday and Sunday" };
const listed = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);

/** Such as "every Monday at 09:00 (Europe/Paris)". A cron line that has no such words is given as it is. */
export function recurrenceInWords({ cron, timezone }: Recurrence): string {
  const [, minutes, hours] = /^(?:\*\/(\d+) \*|0 \*(?:\/(\d+))?) \* \* \*$/.exec(cron) ?? [];
  if (minutes || hours) return `every ${minutes ? `${minutes} minutes` : `${hours} hours`}`;
  if (cron === "0 * * * *") return "every hour";
  const [, minute, list = "", date, weekdays = ""] =
    /^(\d+) ([\d,]+) (\*|\d+) \* (\*|[0-6](?:[,-][0-6])*)$/.exec(cron) ?? [];
  if (!minute || (date !== "*" && weekdays !== "*")) return `by the cron line "${cron}" (${timezone})`;
  const times = listed(list.split(",").map((hour) => `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`));
  const days =
    NAMED[weekdays] ??
    listed(
      weekdays.split(",").map((range) =>
        range
          .split("-")
          .map((day) => DAYS[Number(day)])
          .join(" to "),
      ),
    );
  return `every ${date === "*" ? days : `month on day ${date}`} at ${times} (${timezone})`;
}

/** Such as "on Friday 3 April 2026 at 09:00 (Europe/Paris)". */
export function timeInWords(at: number, timeZone: string): string {
  const day = new Date(at).toLocaleDateString("en-GB", { timeZone, dateStyle: "full" }).replace(",", "");
  return `on ${day} at ${new Date(at).toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" })} (${timeZone})`;
}

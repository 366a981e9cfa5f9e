import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { UserError } from "../../../src/core/errors.ts";
import { nextTime, parseWatch } from "../../../src/modes/research/schedule.ts";

describe("a watch's schedule", () => {
  it.each([
    ["daily 09:00 Europe/Paris tidal news", "0 9 * * *", "Europe/Paris"],
    ["Every day at 5pm tidal news", "0 17 * * *", "UTC"],
    ["weekdays 12:30am UTC tidal news", "30 0 * * 1-5", "UTC"],
    ["weekly on Wednesday 8:05  tidal news", "5 8 * * 3", "UTC"],
    ["daily 9 p.m. in Europe/Paris, tidal news", "0 21 * * *", "Europe/Paris"],
    ["mondays 9:00 (Asia/Tokyo) tidal news", "0 9 * * 1", "Asia/Tokyo"],
    ["hourly tidal news", "0 * * * *", "UTC"],
    ["*/30 9-17 * * mon-fri America/New_York tidal news", "*/30 9-17 * * mon-fri", "America/New_York"],
    ["“0 9 1 * *” tidal news", "0 9 1 * *", "UTC"],
  ])("is read from %s", (text, cron, timezone) => {
    expect(parseWatch(text)).toEqual({ goal: "tidal news", cron, timezone });
  });

  it.each([
    ["tidal news", "Give a schedule"],
    ["monthly 09:00 news", "Give a schedule"],
    ["0 0 9 * * * news", "five fields"],
    ["* * * * * news", "every 15 minutes"],
    ["daily 09:00", "goal is missing"],
    ["daily 25:00 news", "not a valid"],
    ["daily 09:00 Europe/Atlantis news", "not a valid"],
    ["daily 09:00 PST news", "America/New_York"],
    ["0 9 30 2 * news", "never comes round"],
  ])("is refused in %s", (text, message) => {
    expect(() => parseWatch(text)).toThrow(message);
  });

  it("follows its time zone across a change of clocks", () => {
    const watch = parseWatch("daily 09:00 Europe/Paris news");
    const next = (time: string) => new Date(nextTime(watch, Date.parse(time)) ?? 0).toISOString();
    expect(next("2027-03-26T12:00Z")).toBe("2027-03-27T08:00:00.000Z");
    expect(next("2027-03-27T12:00Z")).toBe("2027-03-28T07:00:00.000Z");
  });

  it("is either read or refused with a reason, whatever is typed", () => {
    const words = fc.constantFrom("daily", "*", "*/0", "9", "99", "09:00", "1-", "mon", "UTC", "Etc/x", "news", '"');
    const check = fc.property(fc.array(words, { maxLength: 8 }), (parts) => {
      try {
        expect(nextTime(parseWatch(parts.join(" ")), 0)).toBeGreaterThan(0);
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
      }
    });
    fc.assert(check, { seed: 1, numRuns: 300 });
  });
});

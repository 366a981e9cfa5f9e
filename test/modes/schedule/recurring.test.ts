import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { UserError } from "../../../src/core/errors.ts";
import { nextTime, parseWatch } from "../../../src/modes/schedule/recurring.ts";

describe("a watch's schedule", () => {
  beforeEach(() => vi.stubEnv("TZ", "UTC"));
  afterEach(() => vi.unstubAllEnvs());

  it.each([
    ["daily 09:00 Europe/Paris tidal news", "0 9 * * *", "Europe/Paris"],
    ["Every day at 5pm tidal news", "0 17 * * *", "UTC"],
    ["weekdays 12:30am UTC tidal news", "30 0 * * 1-5", "UTC"],
    ["weekly on Wednesday 8:05  tidal news", "5 8 * * 3", "UTC"],
    ["daily 9 p.m. in Europe/Paris, tidal news", "0 21 * * *", "Europe/Paris"],
    ["mondays 9:00 (Asia/Tokyo) tidal news", "0 9 * * 1", "Asia/Tokyo"],
    ["daily 9am Berlin time tidal news", "0 9 * * *", "Europe/Berlin"],
    ["daily 9am (new york time) tidal news", "0 9 * * *", "America/New_York"],
    ["daily 9am pst tidal news", "0 9 * * *", "America/Los_Angeles"],
    ["daily 9am Pacific Standard Time tidal news", "0 9 * * *", "America/Los_Angeles"],
    ["daily 9am Canada/Eastern tidal news", "0 9 * * *", "Canada/Eastern"],
    ["daily 9am UTC+2 tidal news", "0 9 * * *", "Etc/GMT-2"],
    ["daily 09:00 and 17:00 europe/paris tidal news", "0 9,17 * * *", "Europe/Paris"],
    ["weekends at 8am, noon & 6 pm tidal news", "0 8,12,18 * * 6,0", "UTC"],
    ["every Monday and Thursday at 9 tidal news", "0 9 * * 1,4", "UTC"],
    ["fri-mon 7:15 tidal news", "15 7 * * 5-6,0-1", "UTC"],
    ["at 9am every weekday tidal news", "0 9 * * 1-5", "UTC"],
    ["mon+thu 9 in the evening tidal news", "0 21 * * 1,4", "UTC"],
    ["daily 8 in the morning and 4 in the afternoon EST/EDT tidal news", "0 8,16 * * *", "America/New_York"],
    ["daily 9am tidal news (Europe/Paris)", "0 9 * * *", "Europe/Paris"],
    ["every 6 hours tidal news", "0 */6 * * *", "UTC"],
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
    ["daily 09:00 IST news", "America/New_York"],
    ["daily 09:00 Munich time news", "which zone"],
    ["daily 09:00 UTC+5:30 news", "ambiguous"],
    ["daily 09:00 and 17:30 news", "share their minutes"],
    ["daily 9 and 5pm news", "am or pm"],
    ["monday 9am and friday 5pm news", "where the schedule ends"],
    ["daily 9am except weekends news", "where the schedule ends"],
    ["daily 09:00 +02:00 news", "ambiguous"],
    ["every 30 minutes from 9 to 5 news", "where the schedule ends"],
    ["daily 11 at night news", "where the schedule ends"],
    ["every 5 hours news", "interval"],
    ["0 9 30 2 * news", "never comes round"],
  ])("is refused in %s", (text, message) => {
    expect(() => parseWatch(text)).toThrow(message);
  });

  it.each(["Berlin galleries", "screen time studies", "AI/ML papers", "10 best films", "Pacific fisheries"])(
    "is in the bot's own zone when it goes straight on to the goal %s",
    (goal) => {
      vi.stubEnv("TZ", "Asia/Tokyo");
      expect(parseWatch(`daily 09:00 ${goal}`)).toEqual({ goal, cron: "0 9 * * *", timezone: "Asia/Tokyo" });
    },
  );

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

import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { UserError } from "../../../src/core/errors.ts";
import { errandIn } from "../../../src/modes/errands.ts";
import { declines } from "../../../src/modes/replies.ts";
import { timeFrom } from "../../../src/modes/schedule/once.ts";
import { nextTime, recurrenceOf, recurs } from "../../../src/modes/schedule/recurring.ts";
import { recurrenceInWords, timeInWords } from "../../../src/modes/schedule/words.ts";

const PARIS = "Europe/Paris";
/** Thursday, 10:30 in Paris. The clocks go forward on the Sunday. */
const NOW = Date.parse("2026-03-26T09:30Z");

describe("one time", () => {
  it.each([
    ["in 4 seconds", "2026-03-26T09:30:04"],
    ["in 1 day 2h", "2026-03-27T11:30:00"],
    ["in 2 hours", "2026-03-26T11:30:00"],
    ["on Friday at 9", "2026-03-27T08:00:00"],
    ["Monday at 9", "2026-03-30T07:00:00"],
    ["in 5 days", "2026-03-31T07:00:00"],
    ["Thursday at 9", "2026-04-02T07:00:00"],
    ["tomorrow", "2026-03-27T08:00:00"],
    ["tomorrow morning", "2026-03-27T08:00:00"],
    ["at 3", "2026-03-26T14:00:00"],
    ["at 9", "2026-03-27T08:00:00"],
    ["in 3 months", "2026-06-26T07:00:00"],
    ["next month", "2026-04-26T07:00:00"],
    ["next week", "2026-04-02T07:00:00"],
    ["next Monday", "2026-03-30T07:00:00"],
    ["Thursday at 3", "2026-03-26T14:00:00"],
    ["Thursday at 11", "2026-03-26T10:00:00"],
    ["26 March at 3", "2026-03-26T14:00:00"],
    ["today at 7", "2026-03-26T18:00:00"],
    ["tonight", "2026-03-26T21:00:00"],
    ["tonight at 8", "2026-03-26T19:00:00"],
    ["at 14h", "2026-03-26T13:00:00"],
    ["Friday at midnight", "2026-03-27T22:59:00"],
    ["on the 15th", "2026-04-15T07:00:00"],
    ["on the 1st of April", "2026-04-01T07:00:00"],
    ["by end of day", "2026-03-26T16:00:00"],
    ["in an hour and a half", "2026-03-26T11:00:00"],
    ["17:45", "2026-03-26T16:45:00"],
    ["3 January at noon", "2027-01-03T11:00:00"],
    ["2026-04-01 08:15", "2026-04-01T06:15:00"],
    ["Friday at 9am New York time", "2026-03-27T13:00:00"],
    ["tomorrow 9am PST", "2026-03-27T16:00:00"],
    ["tomorrow at 9 Asia/Tokyo", "2026-03-27T00:00:00"],
  ])("takes %s in Paris for %s UTC", async (when, utc) => {
    expect(new Date((await timeFrom(when, PARIS, NOW)).at).toISOString().slice(0, 19)).toBe(utc);
  });

  it.each([
    ["03/04 at 9", "two ways"],
    ["when the build is done", "cannot tell"],
    ["Friday after the standup", "cannot tell"],
    ["1 January 2020", "already passed"],
    ["tomorrow 9am IST", "ambiguous"],
  ])("refuses %s", async (when, why) => {
    await expect(timeFrom(when, PARIS, NOW)).rejects.toThrow(why);
  });

  it("takes an hour that is said in the afternoon for the evening's", async () => {
    const { at } = await timeFrom("at 8", PARIS, Date.parse("2026-03-26T17:30Z"));
    expect(at).toBe(Date.parse("2026-03-26T19:00Z"));
  });

  it("says it back in the zone that it was read in", () => {
    expect(timeInWords(Date.parse("2026-03-30T07:00Z"), PARIS)).toBe("on Monday 30 March 2026 at 09:00 (Europe/Paris)");
  });
});

describe("a time that recurs", () => {
  it.each([
    ["each Monday", "every Monday at 09:00 (Europe/Paris)"],
    ["on Mondays and Thursdays at 5pm", "every Monday and Thursday at 17:00 (Europe/Paris)"],
    ["every Friday afternoon", "every Friday at 14:00 (Europe/Paris)"],
    ["every evening at 6", "every day at 18:00 (Europe/Paris)"],
    ["every morning", "every day at 09:00 (Europe/Paris)"],
    ["weekly", "every Monday at 09:00 (Europe/Paris)"],
    ["every week on Tuesday at 10", "every Tuesday at 10:00 (Europe/Paris)"],
    ["weekdays 8:30 Tokyo time", "every weekday at 08:30 (Asia/Tokyo)"],
    ["every month on the 15th", "every month on day 15 at 09:00 (Europe/Paris)"],
    ["on the 1st of every month", "every month on day 1 at 09:00 (Europe/Paris)"],
    ["every Friday at 4", "every Friday at 16:00 (Europe/Paris)"],
    ["every working day at 4:30", "every weekday at 16:30 (Europe/Paris)"],
    ["daily at 6:00 and 18:00", "every day at 06:00 and 18:00 (Europe/Paris)"],
    ["everyday at 9 and 5", "every day at 09:00 and 17:00 (Europe/Paris)"],
    ["every day at 6 in the morning", "every day at 06:00 (Europe/Paris)"],
    ["every Friday afternoon at 3 PST", "every Friday at 15:00 (America/Los_Angeles)"],
    ["every night at 12", "every day at 00:00 (Europe/Paris)"],
    ["at 9 on Mondays", "every Monday at 09:00 (Europe/Paris)"],
    ["9am daily", "every day at 09:00 (Europe/Paris)"],
    ["Monday to Friday at 9", "every weekday at 09:00 (Europe/Paris)"],
    ["once a week", "every Monday at 09:00 (Europe/Paris)"],
    ["every two hours", "every 2 hours"],
    ["every 6 hours", "every 6 hours"],
    ["0 9 1 1 *", 'by the cron line "0 9 1 1 *" (Europe/Paris)'],
  ])("takes %s for %s", (when, words) => {
    expect([recurs(when), recurrenceInWords(recurrenceOf(when, PARIS))]).toEqual([true, words]);
  });

  it.each(["every other Monday", "every 2 weeks"])("says why %s cannot be had", (when) => {
    expect(() => recurrenceOf(when, PARIS)).toThrow("cannot skip one");
  });

  it("keeps its hour when the clocks change", () => {
    const daily = recurrenceOf("every day at 9", PARIS);
    const times = ["2026-03-28T00:00Z", "2026-03-29T00:00Z"].map((day) =>
      new Date(nextTime(daily, Date.parse(day))).getUTCHours(),
    );
    expect(times).toEqual([8, 7]);
  });

  it("gives a time to come for any words, or a message for the person", async () => {
    const word = fc.constantFrom(
      "every",
      "next",
      "Friday",
      "tomorrow",
      "in",
      "at",
      "3",
      "25",
      "days",
      "May",
      "noon",
      "week",
      "month",
      "night",
      "other",
      "UTC",
    );
    await fc.assert(
      fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 5 }), async (words) => {
        const when = words.join(" ");
        const read = async () =>
          recurs(when) ? nextTime(recurrenceOf(when, PARIS), NOW) : (await timeFrom(when, PARIS, NOW)).at;
        await read().then(
          (at) => expect(at).toBeGreaterThan(NOW),
          (error) => expect(error).toBeInstanceOf(UserError),
        );
      }),
      { seed: 5, numRuns: 200 },
    );
  });
});

describe("a plain request", () => {
  const earlier = { seq: 1, message: { text: "" }, byline: { bare: { text: "what does tidal power cost?" } } };
  const thanks = { ...earlier, byline: { bare: { text: "thanks, that is really helpful" } } };
  const errand = (task: string) => errandIn({ run: { task, message: 2 }, transcript: [earlier, thanks] });
  const goal = "what does tidal power cost?";

  it.each([
    ["remind me on Friday at 9 to renew the domain", "remind", { when: "on Friday at 9", text: "renew the domain" }],
    [
      "Can you remind me to call the bank in 20 minutes, please?",
      "remind",
      { when: "in 20 minutes", text: "call the bank" },
    ],
    ["remind us every Monday about the 3 invoices", "remind", { when: "every Monday", text: "the 3 invoices" }],
    ["remind me to send the weekly report tomorrow", "remind", { when: "tomorrow", text: "send the weekly report" }],
    [
      "remind me to plan the Monday call on Friday at 9",
      "remind",
      { when: "on Friday at 9", text: "plan the Monday call" },
    ],
    ["remind me on the 1st of April to pay rent", "remind", { when: "on the 1st of April", text: "pay rent" }],
    ["remind me tomorrow to call Bob at 3pm, thanks", "remind", { when: "tomorrow at 3pm", text: "call Bob at 3pm" }],
    ["remind me tomorrow to say thank you", "remind", { when: "tomorrow", text: "say thank you" }],
    ["remind me at 5 that it's time to leave", "remind", { when: "at 5", text: "it's time to leave" }],
    ["remind me Monday to Friday at 9 to stand up", "remind", { when: "Monday to Friday at 9", text: "stand up" }],
    ["remind me at 9 Paris time to go to the bank", "remind", { when: "at 9 Paris time", text: "go to the bank" }],
    ["could you ping me in 2 hours about the invoice?", "remind", { when: "in 2 hours", text: "the invoice" }],
    [
      "set a reminder for tomorrow at 8 to water the plants",
      "remind",
      { when: "tomorrow at 8", text: "water the plants" },
    ],
    ["remind me about this tomorrow", "remind", { when: "tomorrow", text: goal }],
    ["tell me if the price changes every Monday", "watch", { when: "every Monday", goal: "the price changes" }],
    ["tell us each Monday if this changes", "watch", { when: "each Monday", goal }],
    [
      "keep an eye on tidal subsidies every Friday at 10",
      "watch",
      { when: "every Friday at 10", goal: "tidal subsidies" },
    ],
    ["dig into this properly", "start_research", { goal }],
    ["look into wave power in depth", "start_research", { goal: "wave power" }],
  ])("reads %s", (task, name, args) => {
    expect(errand(task)).toEqual({ name, args });
  });

  it.each([
    "remind me what we decided about pricing",
    "remind me of the plot of Hamlet",
    "please look into this",
    "research shows that coffee helps, is that so?",
    "tell me about every planet",
    "check if every item is sorted",
    "check each file for errors",
    "check daily sales for March",
    "check if the backup runs daily",
    "tell me about our monthly revenue",
    "tell me if the shop is open on Mondays",
    "remind me of what we decided on Friday",
    "remind me about the decision we made on Monday",
    "remind me of the agenda for tomorrow",
  ])("leaves %s to the model", (task) => {
    expect(errand(task)).toBeUndefined();
  });
});

it.each(["3 March at 5 pm", "2031-03-03 at 9 Paris time"])("does not take %s for a cron line", (when) => {
  expect([recurs(when), recurs("0 9 * * mon")]).toEqual([false, true]);
});

it("takes a double negative for no plain refusal", () => {
  expect(["Don't forget", "Don't cancel it", "No, forget it"].map(declines)).toEqual([false, false, true]);
});

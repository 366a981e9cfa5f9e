import { z } from "zod";
import type { Records } from "../../core/ports/store.ts";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import { confirmation, MOST_SCHEDULES, problemWith } from "../schedule/confirm.ts";
import { timeFrom } from "../schedule/once.ts";
import { nextTime, recurrenceOf, recurs } from "../schedule/recurring.ts";
import { zoneKey, zoneOf } from "../schedule/time-zone.ts";
import { recurrenceInWords } from "../schedule/words.ts";
import { type Reminder, whenOf } from "./state.ts";

export function remindTool(records: Records): Tool {
  return defineTool({
    name: "remind",
    group: "later",
    helps: ({ groups, run }) => groups.includes("later") || /\bremind(?:er)?\b/i.test(run?.task ?? ""),
    description:
      'Remind the asker in this thread. Give when in their own words, such as "Friday at 9" or "every Monday".',
    schema: z.object({ when: z.string(), text: z.string().trim().min(1).max(500) }),
    effect: "repeatable",
    refusal({ when }, { reminders, run }) {
      if (run?.message === undefined) return "nobody asked for this, so it cannot be set.";
      if (reminders.length >= MOST_SCHEDULES)
        return `a thread holds ${MOST_SCHEDULES} reminders at most. Cancel one first.`;
      return recurs(when) ? problemWith(() => recurrenceOf(when, zoneOf(run.owner))) : undefined;
    },
    approval: ({ when, text }, { run }) =>
      recurs(when)
        ? confirmation(`Remind you ${recurrenceInWords(recurrenceOf(when, zoneOf(run?.owner)))}: ${text}?`)
        : undefined,
    async run({ when, text }, { state: { place, run } }) {
      if (!place || !run) throw new Error("A reminder needs a thread and a person.");
      const [usual, now] = [zoneOf(run.owner), Date.now()];
      const recurrence = recurs(when) ? recurrenceOf(when, usual) : undefined;
      const { named, ...time } = recurrence
        ? { ...recurrence, at: nextTime(recurrence, now) ?? now }
        : await timeFrom(when, usual, now);
      if (named) await records.set(zoneKey(place.platform, run.owner.id), named);
      const set: Reminder = { ...time, text: text.replace(/\s+/g, " ") };
      const by = { ...run.owner, timezone: named ?? run.owner.timezone };
      return {
        text: `It is set ${whenOf(set)}, and the thread has been told.`,
        events: [{ type: "reminder", set, place, by }],
      };
    },
  });
}

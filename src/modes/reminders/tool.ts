import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import type { Records } from "../../core/ports/store.ts";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import type { Person, Place } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { confirmation, MOST_SCHEDULES, problemWith } from "../schedule/confirm.ts";
import { timeFrom } from "../schedule/once.ts";
import { nextTime, recurrenceOf, recurs } from "../schedule/recurring.ts";
import { zoneKey, zoneOf } from "../schedule/time-zone.ts";
import { recurrenceInWords } from "../schedule/words.ts";
import type { ReminderRequest } from "./request.ts";
import { type Reminder, type ReminderEvent, whenOf } from "./state.ts";

export function remindTool(records: Records): Tool {
  return defineTool({
    name: "remind",
    group: "later",
    helps: ({ groups, run }) =>
      groups.includes("later") || /\b(?:remind(?:er)?|(?:ping|nudge) (?:me|us))\b/i.test(run?.task ?? ""),
    description:
      'Remind the asker in this thread. Give when in their own words, such as "Friday at 9" or "every Monday".',
    schema: z.object({ when: z.string(), text: z.string().trim().min(1).max(500) }),
    effect: "repeatable",
    refusal({ when }, { run }) {
      if (run?.message === undefined) return "nobody asked for this, so it cannot be set.";
      return recurs(when) ? problemWith(() => recurrenceOf(when, zoneOf(run.owner))) : undefined;
    },
    approval: ({ when, text }, { run }) =>
      recurs(when)
        ? confirmation(`Remind you ${recurrenceInWords(recurrenceOf(when, zoneOf(run?.owner)))}: ${text}?`)
        : undefined,
    async run(request, { state }) {
      if (!state.place || !state.run) throw new Error("A reminder needs a thread and a person.");
      const event = await reminderEvent(records, state, request, state.place, state.run.owner);
      return { text: `It is set ${whenOf(event.set)}, and the thread has been told.`, events: [event] };
    },
  });
}

/** The event that sets a reminder. A zone that it names is remembered for the person. */
export async function reminderEvent(
  records: Records,
  { reminders }: Pick<ThreadState, "reminders">,
  { when, text }: ReminderRequest,
  place: Place,
  by: Person,
): Promise<ReminderEvent & { set: Reminder }> {
  if (reminders.length >= MOST_SCHEDULES)
    throw new UserError(`A thread holds ${MOST_SCHEDULES} reminders at most. Cancel one first.`);
  const [usual, now] = [zoneOf(by), Date.now()];
  const recurrence = recurs(when) ? recurrenceOf(when, usual) : undefined;
  const { named, ...time } = recurrence
    ? { ...recurrence, at: nextTime(recurrence, now) ?? now }
    : await timeFrom(when, usual, now);
  if (named) await records.set(zoneKey(place.platform, by.id), named);
  const set = { ...time, text: text.replace(/\s+/g, " ") };
  return { type: "reminder", set, place, by: { ...by, timezone: named ?? by.timezone } };
}

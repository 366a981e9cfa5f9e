import { UserError } from "../../core/errors.ts";
import type { Mode } from "../../core/ports/mode.ts";
import { afterErrand, sendErrand } from "../errands.ts";
import { plainRequest, type ReminderRequest, splitReminder } from "./request.ts";
import { applyToReminders, type ReminderEvent, showReminder, whenOf } from "./state.ts";
import { remindTool } from "./tool.ts";

export { POINTS_BACK } from "../errands.ts";
export { reminderIn } from "./request.ts";
export { reminderEvent } from "./tool.ts";

const USAGE = "Say when and what, as in `/remind Friday at 9 to renew the domain`.";

function requestIn(argument: string): ReminderRequest | undefined {
  return splitReminder(plainRequest(argument).replace(/^(?:me|us) /i, ""), true);
}

export function reminderOfCommand(argument: string): ReminderRequest {
  const request = requestIn(argument);
  if (!request) throw new UserError(USAGE);
  return request;
}

/** Keeps a thread's reminders, whichever mode set them. A run of its own sets one with no model call. */
export const reminders: Mode = {
  names: ["remind"],
  traits: {},
  next(state) {
    const args = requestIn(state.run.task);
    if (!args) return { do: "finish", outcome: "answered", answer: USAGE, composed: true };
    return afterErrand(state) ?? sendErrand(state, { name: "remind", args: { ...args } });
  },
  tools: (records) => [remindTool(records)],
  start: () => ({ reminders: [] }),
  apply: applyToReminders,
  inbound: { reminder: true, reminded: true } satisfies Record<ReminderEvent["type"], true>,
  alarm({ reminders }) {
    const [first] = reminders.toSorted((a, b) => a.at - b.at);
    if (!first) return undefined;
    const { at, number, text, owner } = first;
    return { at, event: { type: "reminded", number, text, due: at, owner } };
  },
  schedules: ({ reminders }) =>
    reminders.map((one) => ({
      kind: "reminder",
      text: one.text,
      owner: one.owner,
      when: whenOf(one),
      next: one.at,
      cancel: (place, by) => ({ type: "reminder", cancels: one.number, place, by }),
    })),
  show: showReminder,
  describe: (event) => (event.type === "reminded" ? `Reminder for ${event.owner.name}: ${event.text}` : undefined),
};

import type { Panel } from "../../core/ports/mode.ts";
import type { Entry } from "../../core/thread/events.ts";
import type { Person, Place } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown, timeLink } from "../../markdown/text.ts";
import { nextTime } from "../schedule/recurring.ts";
import { recurrenceInWords, timeInWords } from "../schedule/words.ts";

/** A reminder that comes this much after its time says so. */
const LATE_MS = 5 * 60_000;

/** It comes first `at` that time, and again by `cron` if it has one. */
export interface Reminder {
  text: string;
  at: number;
  timezone: string;
  cron?: string;
}

export type ReminderEvent =
  /** Sets a reminder, whose number is this event's position, or cancels the one with that number. */
  | { type: "reminder"; set?: Reminder; cancels?: number; place: Place; by: Person }
  | { type: "reminded"; number: number; text: string; due: number; owner: Person };

declare module "../../core/thread/events.ts" {
  interface InboundEvents {
    reminders: ReminderEvent;
  }
}

declare module "../../core/thread/state.ts" {
  interface ModeState {
    reminders: (Reminder & { number: number; owner: Person })[];
  }
}

/** Several missed times lead to one reminder. */
export function applyToReminders(state: ThreadState, { seq, at, event }: Entry): void {
  if (event.type === "reminder") {
    state.reminders = state.reminders.filter(({ number }) => number !== event.cancels);
    if (event.set) state.reminders.push({ ...event.set, number: seq, owner: event.by });
  }
  if (event.type !== "reminded") return;
  state.reminders = state.reminders.flatMap((one) => {
    if (one.number !== event.number) return one;
    const next = one.cron && nextTime({ ...one, cron: one.cron }, Math.max(at, one.at));
    return next ? { ...one, at: next } : [];
  });
}

export function whenOf({ cron, at, timezone }: Reminder): string {
  return cron ? recurrenceInWords({ cron, timezone }) : timeInWords(at, timezone);
}

export function showReminder(_state: ThreadState, { seq, at, event }: Entry): Panel[] {
  const panel = (text: string, more = "", mention?: Person): Panel[] => [
    {
      name: "reminder",
      id: seq,
      markdown: `⏰ ${escapeMarkdown(text)}${more}`,
      printed: { version: "", text: `⏰ ${text}` },
      mention,
    },
  ];
  if (event.type === "reminded")
    return panel(
      `Reminder: ${event.text}`,
      at - event.due > LATE_MS ? ` (due ${timeLink(event.due)})` : "",
      event.owner,
    );
  if (event.type !== "reminder" || !event.set) return [];
  const zoneMatters = !event.by.timezone && (event.set.cron || event.set.at - at > 3_600_000);
  const hint = zoneMatters ? '\nIf that is not your time zone, name yours once, as in "at 9 Paris time".' : "";
  const ending = event.set.cron ? '\nTo end it, tell me here to "cancel this reminder".' : "";
  return panel(`I will remind ${event.by.name} ${whenOf(event.set)}: ${event.set.text}${hint}${ending}`);
}

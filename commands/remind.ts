import type { Command } from "../src/chat/intake/command.ts";
import { MANAGE, manageSchedules } from "./watch.ts";

export const remind: Command = {
  name: "remind",
  description: "Set a reminder, or list and cancel reminders and watches",
  argument: {
    name: "reminder",
    description: "Such as: Friday at 9 to renew the domain. Or: list, cancel 2",
    required: false,
  },
  thread: "new",
  request: (text) => (MANAGE.test(text) ? undefined : { text, mode: "remind" }),
  run: manageSchedules,
};

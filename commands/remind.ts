import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { POINTS_BACK, reminderEvent, reminderIn, reminderOfCommand } from "../src/modes/reminders/index.ts";
import { MANAGE, manageSchedules } from "./watch.ts";

const CANCELS = /^(?:please )?(?:cancel|delete|remove|stop) (?:that|this|the|(my)) (reminder|watch)\W*$/i;
const LISTS = /^(?:please )?(?:list|show)(?: me)?(?: my| our| the)? (?:reminders|watches)\W*$/i;

export const remind: Command = {
  name: "remind",
  description: "Set a reminder that the channel can see, or list and cancel reminders and watches",
  argument: {
    name: "reminder",
    description: "Such as: Friday at 9 to renew the domain. Or: list, cancel 2",
    required: false,
  },
  thread: "new",
  plain(text, { run }) {
    const [, my, kind] = CANCELS.exec(text) ?? [];
    if (kind) return ["cancel", my, kind].filter(Boolean).join(" ");
    if (LISTS.test(text)) return "list";
    // Left to the run, it would wait for the run, and be set for the run's owner.
    const asked = run && reminderIn(text);
    // Only the run can tell what "this" is.
    return asked && !POINTS_BACK.test(asked.text) ? `${asked.when} to ${asked.text}` : undefined;
  },
  // Only a request can open a thread.
  request: (text, _by, { thread }) => (MANAGE.test(text) || thread ? undefined : { text, mode: "remind" }),
  async run(context) {
    const { services, state, place, caller, argument } = context;
    if (!argument || MANAGE.test(argument)) return manageSchedules(context);
    const asked = reminderOfCommand(argument);
    return {
      text: "It is set.",
      events: [await reminderEvent(services.records, state, asked, place, personOf(caller))],
    };
  },
};

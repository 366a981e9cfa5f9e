import { personOf } from "../src/chat/intake/access.ts";
import type { Command, CommandContext, CommandResult } from "../src/chat/intake/command.ts";
import { describeSchedule, schedulesIn } from "../src/chat/intake/schedules.ts";
import { UserError } from "../src/core/errors.ts";
import type { Schedule } from "../src/core/thread/mode-fold.ts";
import type { ThreadState } from "../src/core/thread/state.ts";
import { escapeMarkdown } from "../src/markdown/text.ts";
import { zoneOf } from "../src/modes/index.ts";
import { parseWatch, watchEvents } from "../src/modes/research/index.ts";

export const MANAGE = /^(?:list|(cancel)(?:\s+#?(\d+)|( my)? (reminder|watch))?)$/i;

export const watch: Command = {
  name: "watch",
  description: "Research a goal on a schedule, and post only what is new",
  argument: {
    name: "schedule",
    description: "Such as: daily 09:00 Europe/Paris GOAL. Or: list, cancel, cancel 2",
    required: false,
  },
  thread: "new",
  request(argument, by, place) {
    if (MANAGE.test(argument)) return undefined;
    const set = parseWatch(argument, zoneOf(by));
    return { text: set.goal, mode: "watch", events: watchEvents(set, place, by) };
  },
  run: manageSchedules,
};

/** One list has the channel's watches and reminders. With no number, `cancel` means this thread's only one. */
export async function manageSchedules(context: CommandContext): Promise<CommandResult> {
  const { services, state, place, caller, argument } = context;
  const [, cancel, number, my, kind] = MANAGE.exec(argument) ?? [];
  const all = await schedulesBeside(context);
  const list = all.map(({ schedule }, at) => `${at + 1}. ${describeSchedule(schedule)}`).join("\n");
  if (!cancel) return { text: list || "Nothing is watched in this channel, and no reminder is set." };

  const isMeant = (one: Schedule): boolean =>
    (!kind || one.kind === kind.toLowerCase()) && (!my || one.owner.id === caller.id);
  const [target, ...others] = number
    ? all.slice(Number(number) - 1, Number(number))
    : all.filter(({ thread, schedule }) => thread.id === state.id && isMeant(schedule));
  if (!target || others.length > 0) throw new UserError(`Say which, as in \`/watch cancel 2\`.\n${list}`.trim());
  const { schedule, thread } = target;
  const told = {
    type: "notice",
    text: `⏰ ${caller.name} cancelled this ${schedule.kind}: ${schedule.text.slice(0, 200)}`,
  } as const;
  const events = [schedule.cancel(place, personOf(caller)), told];
  if (thread.id === state.id) return { text: "Cancelled.", events };
  await services.journal.append(thread.id, events);
  return { text: `Cancelled: ${escapeMarkdown(schedule.text)}` };
}

/** Oldest thread first, without what is in other private threads. */
async function schedulesBeside({
  services,
  state,
  place,
}: CommandContext): Promise<{ thread: ThreadState; schedule: Schedule }[]> {
  const ids = (await services.journal.watchedThreads(place.channel)).sort();
  const states = await Promise.all(ids.map((id) => services.threads.current(id)));
  return states
    .filter((one) => one.place?.platform === place.platform && (!one.place.privateThread || one.id === state.id))
    .flatMap((thread) => schedulesIn(services, thread).map((schedule) => ({ thread, schedule })));
}

import { personOf } from "../src/chat/intake/access.ts";
import type { Command, CommandContext } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";
import type { ThreadState } from "../src/core/thread/state.ts";
import { escapeMarkdown } from "../src/markdown/text.ts";
import { describeWatch, parseWatch } from "../src/modes/research/index.ts";

const MANAGE = /^(?:list|(cancel)(?:\s+#?(\d+))?)$/i;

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
    const set = parseWatch(argument);
    const text = `⏰ I research this now, then ${describeWatch(set, Date.now())}. To end it, mention me here with /watch cancel.`;
    return {
      text: set.goal,
      mode: "watch",
      events: [
        { type: "watch", watch: set, place, by },
        { type: "notice", text },
      ],
    };
  },
  async run(context) {
    const { services, state, place, caller, argument } = context;
    const [, cancel, number] = MANAGE.exec(argument) ?? [];
    const all = await watchesBeside(context);
    if (!cancel) return { text: all.map(line).join("\n") || "Nothing is watched in this channel." };

    const target = number ? all[Number(number) - 1] : state;
    const watched = target?.research.watch;
    if (!target || !watched)
      throw new UserError("Say which: `/watch list` numbers them, and `/watch cancel 2` ends one.");
    const told = { type: "notice", text: `⏰ ${caller.name} cancelled this watch.` } as const;
    const events = [{ type: "watch", place, by: personOf(caller) } as const, told];
    if (target.id === state.id) return { text: "Cancelled.", events };
    await services.journal.append(target.id, events);
    return { text: `Cancelled: ${escapeMarkdown(watched.goal)}` };
  },
};

/** This channel's watches, oldest first, without those in other private threads. */
async function watchesBeside({ services, state, place }: CommandContext): Promise<ThreadState[]> {
  const ids = (await services.journal.watchedThreads(place.channel)).sort();
  const states = await Promise.all(ids.map((id) => services.threads.current(id)));
  return states.filter(
    (one) =>
      one.research.watch && one.place?.platform === place.platform && (!one.place.privateThread || one.id === state.id),
  );
}

function line({ research: { watch } }: ThreadState, index: number): string {
  if (!watch) return "";
  return `${index + 1}. ${escapeMarkdown(`${watch.goal.slice(0, 200)}, for ${watch.owner.name}`)}: \`${watch.cron}\`, ${describeWatch(watch, watch.since)}`;
}

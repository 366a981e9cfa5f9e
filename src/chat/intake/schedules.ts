// The watches and reminders that people have set.
import { GONE } from "../../core/thread/events.ts";
import type { Schedule } from "../../core/thread/mode-fold.ts";
import type { Person } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown, timeLink } from "../../markdown/text.ts";
import { mayUse } from "./access.ts";
import type { ChatServices } from "./services.ts";

export function schedulesIn({ modes }: Pick<ChatServices, "modes">, state: ThreadState): Schedule[] {
  return modes.flatMap((mode) => mode.schedules?.(state) ?? []);
}

/** As one line of Markdown. */
export function describeSchedule({ kind, text, owner, when, next }: Schedule): string {
  const words = escapeMarkdown(`${text.replace(/\s+/g, " ").slice(0, 200)} (${kind} for ${owner.name}), ${when}`);
  return when.startsWith("on ") ? words : `${words}, next ${timeLink(next)}`;
}

/** Cancels the watches that have lost their goal, or their owner's access to the thread. Rejects if the platform cannot tell. */
export async function cancelIfOrphaned(services: ChatServices, state: ThreadState, owner: Person): Promise<boolean> {
  const { place } = state;
  const aimless = schedulesIn(services, state).filter(({ kind, text }) => kind === "watch" && text.includes(GONE));
  if (place && aimless.length > 0) {
    const text =
      "⏰ I cancelled a watch here, because the message that gave its goal was deleted. Anyone may set it again.";
    await services.journal.append(state.id, [
      ...aimless.map((one) => one.cancel(place, owner)),
      { type: "notice", text },
    ]);
    return true;
  }
  const platform = services.platforms.find(({ name }) => name === place?.platform);
  if (!place || !platform?.memberIn) return false;
  const member = await platform.memberIn(place, owner.id);
  if (member && mayUse(services.access, member, place)) return false;

  const theirs = schedulesIn(services, state).filter((one) => one.owner.id === owner.id);
  const text = `⏰ I cancelled the schedule here, because ${owner.name}, who set it, can no longer use me in this thread. Anyone who can may set it again.`;
  await services.journal.append(state.id, [...theirs.map((one) => one.cancel(place, owner)), { type: "notice", text }]);
  services.log.warn({ thread: state.id }, "cancelled a schedule, because its thread is gone or closed to its owner");
  return true;
}

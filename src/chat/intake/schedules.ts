import type { Person } from "../../core/thread/place.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { mayUse } from "./access.ts";
import type { ChatServices } from "./services.ts";

/** Cancels a person's schedules in a thread that they could no longer ask in. Rejects if the platform cannot tell. */
export async function cancelIfOrphaned(services: ChatServices, state: ThreadState, owner: Person): Promise<boolean> {
  const { place } = state;
  const platform = services.platforms.find(({ name }) => name === place?.platform);
  if (!place || !platform?.memberIn) return false;
  const member = await platform.memberIn(place, owner.id);
  if (member && mayUse(services.access, member, place)) return false;

  const theirs = services.modes
    .flatMap((mode) => mode.scheduled?.(state) ?? [])
    .filter((run) => run.owner.id === owner.id);
  const text = `⏰ I cancelled the schedule here, because ${owner.name}, who set it, can no longer use me in this thread. Anyone who can may set it again.`;
  await services.journal.append(state.id, [...theirs.map((run) => run.cancel(place)), { type: "notice", text }]);
  services.log.warn({ thread: state.id }, "cancelled a schedule, because its thread is gone or closed to its owner");
  return true;
}

import type { EventOf, InboundEvent, Mode } from "../core/events.ts";
import { threadIdOf } from "../core/place.ts";
import { isRunning, type ThreadState } from "../core/state.ts";
import { mayUse, personOf } from "./access.ts";
import { parseCommand } from "./command.ts";
import type { Desk } from "./desk.ts";
import type { Incoming } from "./platform.ts";
import { runCommand } from "./run-command.ts";

const HOUR_MS = 3_600_000;
const NEEDS_MENTION =
  "There is more than one of you here now, so mention me when you want me to act. I still read everything.";

/** Decides whether a message is a command, a request or only context, and journals it once. */
export async function handleMessage(desk: Desk, message: Incoming): Promise<void> {
  const { author, place } = message;
  if (!mayUse(desk.access, author, place)) return;
  const state = await desk.threads.current(threadIdOf(place));
  if (!state.joined && !message.toBot) return;

  const addressed = message.toBot || (state.people.size === 1 && state.people.has(author.id));
  const use = addressed ? parseCommand(message.text, desk.commands) : undefined;
  if (!use) return accept(desk, state, message, addressed);
  if ("mode" in use.command && use.argument)
    return accept(desk, state, { ...message, text: use.argument }, true, use.command.mode);

  const reply = await runCommand(desk, use.command, { id: message.id, argument: use.argument, caller: author, place });
  // A change is announced in the thread, which is answer enough there.
  if (reply && !reply.events?.length) await message.respond(reply);
}

/** `extra` events are journalled with the message, ahead of it. */
export async function accept(
  desk: Desk,
  state: ThreadState,
  message: Omit<Incoming, "respond" | "toBot">,
  addressed: boolean,
  mode?: Mode,
  extra: InboundEvent[] = [],
): Promise<void> {
  const { id, place, author } = message;
  const toEvent = (from: Pick<Incoming, "id" | "author" | "text">): EventOf<"message"> => ({
    type: "message",
    id: from.id,
    place,
    author: personOf(from.author),
    text: from.text,
    addressed: false,
  });

  const earlier = state.joined ? [] : await readEarlier(desk, message);
  const refusal = addressed && !isRunning(state) ? await overRunLimit(desk, author.id) : undefined;
  const joins = state.people.size === 1 && !state.people.has(author.id) && place.thread !== undefined;
  const events: InboundEvent[] = [
    ...earlier.map(toEvent),
    ...extra,
    { ...toEvent(message), addressed: addressed && !refusal, mode },
    ...(refusal ? [{ type: "notice", text: refusal } as const] : []),
    ...(joins ? [{ type: "notice", text: NEEDS_MENTION } as const] : []),
  ];
  const fresh = await desk.journal.append(state.id, events, id);
  if (!fresh || !addressed || refusal || extra.length) return;
  const platform = desk.platforms.find(({ name }) => name === place.platform);
  platform?.react(id, "seen").catch((err: unknown) => desk.log.warn({ thread: state.id, err }, "could not add 👀"));
}

/** The question still gets its answer when the thread's past cannot be read. */
async function readEarlier(
  desk: Desk,
  { id, place, earlier }: Pick<Incoming, "id" | "place" | "earlier">,
): ReturnType<Incoming["earlier"]> {
  try {
    return (await earlier()).filter((past) => past.id !== id && mayUse(desk.access, past.author, place));
  } catch (err) {
    desk.log.warn({ thread: threadIdOf(place), err }, "could not read the thread's earlier messages");
    return [];
  }
}

async function overRunLimit({ journal, access }: Desk, person: string): Promise<string | undefined> {
  const starts = await journal.runsSince(person, Date.now() - HOUR_MS);
  const blocking = starts[starts.length - access.runsPerHour];
  if (blocking === undefined) return undefined;
  const minutes = Math.ceil((blocking + HOUR_MS - Date.now()) / 60_000);
  return `⏳ That is over the limit of ${access.runsPerHour} runs an hour for one person. Ask again in ${minutes} min.`;
}

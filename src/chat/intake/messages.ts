import { UserError } from "../../core/errors.ts";
import { modeOf } from "../../core/ports/mode.ts";
import type { EventOf, InboundEvent } from "../../core/thread/events.ts";
import { threadIdOf } from "../../core/thread/place.ts";
import { awaitsReply, isRunning, type ThreadState } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import type { Incoming } from "../platform.ts";
import { mayUse, personOf } from "./access.ts";
import { parseCommand, type RunRequest } from "./command.ts";
import { runCommand } from "./run-command.ts";
import type { Desk } from "./services.ts";

const HOUR_MS = 3_600_000;
const LIMITS = { characters: 100_000, attachments: 10, waiting: 20 };
const NEEDS_MENTION =
  "There is more than one of you here now, so mention me when you want me to act. I still read everything.";

/** Decides whether a message is a command, a request or only context, and journals it once. */
export async function handleMessage(desk: Desk, message: Incoming): Promise<void> {
  const { author, place } = message;
  if (!mayUse(desk.access, author, place)) return;
  const state = await desk.threads.current(threadIdOf(place));
  if (!state.joined && !message.toBot) return;

  const addressed = message.toBot || awaitsReply(state) || (state.people.size === 1 && state.people.has(author.id));
  const use = addressed ? parseCommand(desk.agent.scrub(message.text), desk.commands) : undefined;
  if (!use) return accept(desk, state, message, { addressed });
  let { command } = use;
  try {
    const request = use.argument ? command.request?.(use.argument, personOf(author), place) : undefined;
    if (request) return accept(desk, state, { ...message, text: request.text }, { ...request, addressed });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    command = { ...command, run: () => ({ text: error.message }) };
  }

  const running = runCommand(desk, command, { id: message.id, argument: use.argument, caller: author, place })
    // A change is announced in the thread, which is answer enough there.
    .then((reply) => (reply && !reply.events?.length ? message.respond(reply) : undefined));
  if (!command.slow || place.platform === "terminal") return running;
  running.catch((err: unknown) => desk.log.error({ thread: state.id, err }, `${command.name} failed`));
}

interface Reception extends Partial<Pick<RunRequest, "mode" | "events">> {
  addressed: boolean;
  /** There is no message on the platform to put 👀 on. */
  unmarked?: boolean;
}

export async function accept(
  desk: Desk,
  state: ThreadState,
  message: Omit<Incoming, "respond" | "toBot">,
  { addressed, mode, events: extra = [], unmarked }: Reception,
): Promise<void> {
  const { id, place, author } = message;
  const toEvent = (from: Pick<Incoming, "id" | "author" | "text" | "attachments">): EventOf<"message"> => ({
    type: "message",
    id: from.id,
    place,
    author: personOf(from.author),
    text: from.text,
    attachments: from.attachments?.length ? from.attachments.slice(0, LIMITS.attachments) : undefined,
    addressed: false,
  });

  const earlier = state.joined ? [] : await readEarlier(desk, message);
  const ownRun = !modeOf(modes, mode).traits.conversational;
  const tooMuch = overLimit(state, message, addressed);
  const refusal =
    tooMuch ?? (addressed && (ownRun || !isRunning(state)) ? await overRunLimit(desk, author.id) : undefined);
  const notices = [
    refusal,
    !refusal && ownRun && isRunning(state) && "⏳ That starts when the current run ends. `stop` cancels both.",
    state.people.size === 1 && !state.people.has(author.id) && place.thread !== undefined && NEEDS_MENTION,
  ];
  const events: InboundEvent[] = [
    ...earlier.map(toEvent),
    ...(refusal ? [] : extra),
    tooMuch
      ? toEvent({ id, author, text: "(This message was over a limit, and is left out.)" })
      : { ...toEvent(message), addressed: addressed && !refusal, mode },
    ...notices.flatMap((text) => (text ? [{ type: "notice", text } as const] : [])),
  ];
  const fresh = await desk.journal.append(state.id, events, id);
  if (!fresh || !addressed || refusal || unmarked) return;
  const platform = desk.platforms.find(({ name }) => name === place.platform);
  platform?.react(id, "seen").catch((err: unknown) => desk.log.warn({ thread: state.id, err }, "could not add 👀"));
}

function overLimit(
  state: ThreadState,
  { text, attachments = [] }: Pick<Incoming, "text" | "attachments">,
  addressed: boolean,
): string | undefined {
  if (text.length > LIMITS.characters)
    return `⚠️ A message may have ${LIMITS.characters} characters. Attach this one as a file.`;
  if (attachments.length > LIMITS.attachments)
    return `⚠️ A message may have ${LIMITS.attachments} attachments. Send these in several.`;
  if (!addressed || state.backlog.length + state.waiting.filter(({ request }) => request).length < LIMITS.waiting)
    return undefined;
  return `⏳ ${LIMITS.waiting} requests are already waiting in this thread. Ask again when I have caught up.`;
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

import { UserError } from "../../core/errors.ts";
import type { EventOf, InboundEvent } from "../../core/thread/events.ts";
import { modeOf } from "../../core/thread/mode-fold.ts";
import { type Place, threadIdOf } from "../../core/thread/place.ts";
import { awaitsDecision, awaitsReply, isRunning, type ThreadState } from "../../core/thread/state.ts";
import { agrees, declines, MOST_SCHEDULES, modes, zoneKey } from "../../modes/index.ts";
import { type Incoming, type Member, type Said, withRetries } from "../platform.ts";
import { mayUse, personOf } from "./access.ts";
import { parseCommand, parsePlain, type RunRequest, runCommand } from "./command.ts";
import { schedulesIn } from "./schedules.ts";
import type { ChatServices } from "./services.ts";

const HOUR_MS = 3_600_000;
export const LIMITS = { characters: 100_000, attachments: 10, waiting: 20 };
const REFUSE_AGAIN_MS = 60_000;
const QUEUE_FULL = `⏳ ${LIMITS.waiting} requests are already waiting in this thread, so I have not taken those without 👀. Ask again when I have caught up.`;
const PAST_UNREAD =
  "⚠️ I could not read this thread's earlier messages, so I know only what is said from here on. Repeat what matters.";
const NEEDS_MENTION =
  "There is more than one of you here now, so mention me when you want me to act. I still read everything.";

/** Decides whether a message is a command, a request or only context, and journals it once for each `key`. */
export async function handleMessage(services: ChatServices, given: Incoming, key = given.id): Promise<void> {
  const { place } = given;
  if (!mayUse(services.access, given.author, place)) return;
  const author = await withZone(services, given.author, place);
  const message = { ...given, author };
  const state = await services.threads.current(threadIdOf(place));
  if (message.fromBot) return state.joined ? accept(services, state, message, { addressed: false }) : undefined;
  if (!state.joined && !message.toBot) return;

  const addressed = message.toBot || awaitsReply(state) || (state.people.size === 1 && state.people.has(author.id));
  const text = services.redact(message.text);
  const answer = typedAnswer(state, author, text);
  if (answer?.isPlain) return accept(services, state, message, { addressed: false, key, events: [answer.decision] });
  // "History", in reply to "History or economics?", is no command.
  const commands =
    awaitsReply(state) && !message.toBot && !text.includes("/")
      ? services.commands.filter(({ name }) => name === "stop")
      : services.commands;
  const use = addressed
    ? (parseCommand(text, commands) ?? (answer ? undefined : parsePlain(text, commands, state)))
    : undefined;
  if (!use)
    return accept(services, state, message, { addressed, key, events: addressed && answer ? [answer.decision] : [] });
  let { command } = use;
  try {
    const request = use.argument ? command.request?.(use.argument, personOf(author), place) : undefined;
    if (request) return accept(services, state, { ...message, text: request.text }, { ...request, addressed, key });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    command = { ...command, run: () => ({ text: error.message }) };
  }

  const running = runCommand(services, command, { id: key, argument: use.argument, caller: author, place })
    // A change is announced in the thread, which is answer enough there.
    .then((reply) => (reply && !reply.events?.length ? message.respond(reply) : undefined));
  if (!command.slow || place.platform === "terminal") return running;
  running.catch((err: unknown) => services.log.error({ thread: state.id, err }, `${command.name} failed`));
}

/** What the asker types decides a question put to them. More than a yes or a no cancels it, and is read as a new request. */
function typedAnswer(
  { run }: ThreadState,
  by: Member,
  text: string,
): { decision: InboundEvent; isPlain: boolean } | undefined {
  const open = run?.open.find((one) => awaitsDecision(one) && one.approval?.request.confirms);
  if (!open || run?.owner.id !== by.id) return undefined;
  const [callId, verdict] = [open.call.id, agrees(text) ? "approved" : "denied"] as const;
  const decision = { type: "decision", id: `decision:${callId}`, callId, verdict, by: personOf(by) } as const;
  return { decision, isPlain: agrees(text) || declines(text) };
}

/** A zone in the person's profile comes before one that they have named. */
export async function withZone({ records }: ChatServices, member: Member, { platform }: Place): Promise<Member> {
  return member.timezone ? member : { ...member, timezone: await records.get<string>(zoneKey(platform, member.id)) };
}

interface Reception extends Partial<Pick<RunRequest, "mode" | "events">> {
  addressed: boolean;
  /** There is no message on the platform to put 👀 on. */
  unmarked?: boolean;
  /** The message that it is about, which the caller has found that it may read. */
  about?: Said;
  /** The id to journal it under, when its own is taken. */
  key?: string;
}

export async function accept(
  services: ChatServices,
  state: ThreadState,
  message: Omit<Incoming, "respond" | "toBot">,
  { addressed, mode, events: extra = [], unmarked, about, key = message.id }: Reception,
): Promise<void> {
  const { id, place, author } = message;
  const toEvent = (from: Said): EventOf<"message"> => ({
    type: "message",
    id: from.id,
    place,
    author: personOf(from.author),
    text: from.text,
    attachments: from.attachments?.length ? from.attachments.slice(0, LIMITS.attachments) : undefined,
    addressed: false,
    outsider: from.fromBot ? "bot" : undefined,
  });

  const past = state.joined ? [] : await readEarlier(services, message);
  // The message that it is about comes once, as a quote, so that its words count as nobody's request.
  const earlier = past?.filter((one) => one.id !== about?.id);
  if (addressed && state.joined) {
    // Slack sends each mention twice, and a recheck of the second would make the channel wait on a rate limit.
    if (await services.journal.holds(state.id, key)) return;
    await services.recheck?.({ place, asker: author.id });
  }
  const quoted = await readQuoted(services, state, message, earlier ?? [], about);
  const ownRun = !modeOf(modes, mode).traits.conversational;
  const full = addressed ? spellOfFullness(state) : undefined;
  const tooMuch = overLimit(message) ?? (full && QUEUE_FULL);
  const isTold = full && tooMuch === QUEUE_FULL && (await services.journal.holds(state.id, full));
  const refusal = tooMuch ?? (addressed ? await refusedRun(services, state, author.id, mode) : undefined);
  const notices = [
    !earlier && PAST_UNREAD,
    !isTold && refusal,
    !refusal && ownRun && isRunning(state) && "⏳ That starts when the current run ends. “stop” cancels both.",
    !message.fromBot &&
      state.people.size === 1 &&
      !state.people.has(author.id) &&
      place.thread !== undefined &&
      NEEDS_MENTION,
  ];
  const events: InboundEvent[] = [
    ...(earlier ?? []).map(toEvent),
    ...(refusal ? [] : extra),
    ...(quoted && !tooMuch ? [{ ...toEvent(quoted), outsider: "quoted" } as const] : []),
    tooMuch
      ? toEvent({ id, author, text: "(This message was over a limit, and is left out.)" })
      : { ...toEvent(message), id: key, addressed: addressed && !refusal, mode },
    ...notices.flatMap((text) =>
      text ? [{ type: "notice", id: text === QUEUE_FULL ? full : undefined, text } as const] : [],
    ),
  ];
  const fresh = await services.journal.append(state.id, events, key);
  if (!fresh || !addressed || refusal || unmarked) return;
  const platform = services.platforms.find(({ name }) => name === place.platform);
  withRetries(async () => platform?.react(id, "seen")).catch((err: unknown) =>
    services.log.warn({ thread: state.id, err }, "could not add 👀"),
  );
}

function overLimit({ text, attachments = [] }: Pick<Incoming, "text" | "attachments">): string | undefined {
  if (text.length > LIMITS.characters)
    return `⚠️ A message may have ${LIMITS.characters} characters. Attach this one as a file.`;
  if (attachments.length > LIMITS.attachments)
    return `⚠️ A message may have ${LIMITS.attachments} attachments. Send these in several.`;
  return undefined;
}

/** If no more requests may wait, an id that stays the same for a while, so that a burst of them is refused once. */
function spellOfFullness({ waiting, backlog }: ThreadState): string | undefined {
  const last = [...waiting, ...backlog].filter(({ request }) => request)[LIMITS.waiting - 1];
  return last && `full:${last.seq}:${Math.floor((Date.now() - (last.byline?.at ?? 0)) / REFUSE_AGAIN_MS)}`;
}

/** Gives nothing when the thread's past cannot be read, so that the question still gets its answer. */
async function readEarlier(
  services: ChatServices,
  { id, place, earlier }: Pick<Incoming, "id" | "place" | "earlier">,
): Promise<Said[] | undefined> {
  try {
    return (await earlier()).filter((past) => past.id !== id && mayUse(services.access, past.author, place));
  } catch (err) {
    services.log.warn({ thread: threadIdOf(place), err }, "could not read the thread's earlier messages");
    return undefined;
  }
}

/** The message that this one replies to. Its files come with it, unless the thread has them already. */
async function readQuoted(
  { access, journal }: ChatServices,
  state: ThreadState,
  message: Pick<Incoming, "place" | "quoted">,
  earlier: Said[],
  about?: Said,
): Promise<Said | undefined> {
  const quoted = about ?? (await message.quoted?.());
  if (!quoted || !(about || mayUse(access, quoted.author, message.place))) return undefined;
  const known = earlier.some(({ id }) => id === quoted.id) || (await journal.holds(state.id, quoted.id));
  return known ? { ...quoted, attachments: undefined } : quoted;
}

/** Why a request may not start a run, if it may not. One that joins the run under way starts none. */
export async function refusedRun(
  services: ChatServices,
  state: ThreadState,
  person: string,
  mode?: string,
): Promise<string | undefined> {
  if (mode && schedulesIn(services, state).filter(({ kind }) => kind === mode).length >= MOST_SCHEDULES)
    return `⏰ A thread holds ${MOST_SCHEDULES} of these at most. Cancel one, or use another thread.`;
  const joins = isRunning(state) && modeOf(modes, mode).traits.conversational;
  return joins ? undefined : overRunLimit(services, person);
}

export async function overRunLimit({ journal, access }: ChatServices, person: string): Promise<string | undefined> {
  const starts = await journal.runsSince(person, Date.now() - HOUR_MS);
  const blocking = starts[starts.length - access.runsPerHour];
  if (blocking === undefined) return undefined;
  const minutes = Math.ceil((blocking + HOUR_MS - Date.now()) / 60_000);
  return `⏳ That is over the limit of ${access.runsPerHour} runs an hour for one person. Ask again in ${minutes} min.`;
}

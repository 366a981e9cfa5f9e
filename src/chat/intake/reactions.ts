// What a reaction to one of the bot's messages does, or a click on one of its buttons.
import { setTimeout as sleep } from "node:timers/promises";
import { isContained } from "../../core/loop/calls.ts";
import type { InboundEvent, Verdict } from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { awaitsDecision, awaitsReply, openCall, type ThreadState } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import { type Reactable, reactableKey } from "../delivery/reactables.ts";
import { type Choice, FORMS, type IncomingReaction, type Member } from "../platform.ts";
import { mayApprove, mayUse, personOf } from "./access.ts";
import { overRunLimit } from "./messages.ts";
import type { ChatServices } from "./services.ts";

export const LONGEST_REASON = FORMS.down.most;
const OVER = "That is no longer open.";
const UNKNOWN_CLICK = { tries: 20, ms: 250, text: "That is not open. If it has only just appeared, try again." };
const VERDICTS: Partial<Record<Choice, Verdict>> = {
  yes: "approved",
  up: "approved",
  all: "all",
  no: "denied",
  down: "denied",
};

/** What to tell the person. A `refusal` matters enough to be said in the thread, where it cannot be said privately. */
type Reply = { text: string; refusal?: boolean } | undefined;

export async function handleReaction(services: ChatServices, use: IncomingReaction): Promise<void> {
  const { message, by, tell } = use;
  const target = await targetOf(services, use);
  if (!target) return tell?.(UNKNOWN_CLICK.text);
  const state = await services.threads.current(target.thread);
  if (!state.place) return tell?.(OVER);
  if (!mayUse(services.access, by, state.place))
    return tell?.("I am not enabled for you here. Ask the bot's operator.");
  const reply = await act(services, state, target, use);
  if (reply && tell) return tell(reply.text);
  const id = `refused:${message}:${by.id}`;
  if (reply?.refusal)
    await services.journal.append(state.id, [{ type: "notice", id, text: `${by.name}: ${reply.text}` }], id);
}

/** After a crash or a lost response, a button shows before delivery has found its message again, so a click waits for that. */
async function targetOf(
  { records }: ChatServices,
  { message, tell }: IncomingReaction,
): Promise<Reactable | undefined> {
  for (let tries = 1; ; tries++) {
    const target = await records.get<Reactable>(reactableKey(message));
    if (target || !tell || tries === UNKNOWN_CLICK.tries) return target;
    await sleep(UNKNOWN_CLICK.ms);
  }
}

async function act(
  services: ChatServices,
  state: ThreadState,
  target: Reactable,
  use: IncomingReaction,
): Promise<Reply> {
  const { message, by, reaction } = use;
  const { callId, finding, run, stops, offers } = target;
  const { id: thread, place } = state;
  const append = async (event: InboundEvent, unless?: string): Promise<Reply> =>
    void (await services.journal.append(thread, [event], unless));
  const verdict = VERDICTS[reaction];
  if (callId) return verdict && decide(services, { thread, callId }, verdict, by);
  if (finding && (reaction === "up" || reaction === "down")) return vote(services, state, finding, use);
  if (stops && reaction === "stop")
    return state.run?.id === stops && !state.run.stoppedBy
      ? append({ type: "stop", by: personOf(by), run: stops })
      : { text: OVER };
  if (offers && place && verdict) {
    const id = `offered-${message}`;
    if (state.run?.id !== offers.run || !awaitsReply(state)) return { text: OVER };
    if (verdict === "denied") return append({ type: "stop", by: personOf(by), run: offers.run });
    return append({ type: "message", id, place, author: personOf(by), text: offers.reply, addressed: true }, id);
  }
  if (!run || reaction !== "resume") return undefined;
  if (state.paused?.run.id !== run) return { text: OVER };
  const refusal = whyNotResume(services, state, by);
  return refusal ? { text: refusal, refusal: true } : append({ type: "resume", by: personOf(by) });
}

async function vote(services: ChatServices, state: ThreadState, panel: number, use: IncomingReaction): Promise<Reply> {
  const { message, by, reaction, reason, replayed } = use;
  // An old reaction stays on the message. Counted again, it would undo the person's later change of mind.
  const counted = `${state.id}:voted:${message}:${by.id}:${reaction}`;
  if (replayed && (await services.records.get(counted))) return undefined;
  const given = {
    by: personOf(by),
    disputed: reaction === "down",
    reason: reason?.trim().slice(0, LONGEST_REASON) || undefined,
  };
  const events = modes.map((mode) => mode.vote?.(state, panel, given)).find(Boolean);
  if (!events) return { text: OVER };
  const votes = await withinRunLimit(services, events, by);
  if (votes.length > 0) await services.journal.append(state.id, votes);
  await services.records.set(counted, true);
  return { text: given.disputed ? "Your dispute is noted." : "Your confirmation is noted." };
}

/** A vote may bring a request for a run, which counts against the voter's limit like any other. */
export async function withinRunLimit(
  services: ChatServices,
  events: InboundEvent[],
  by: Member,
): Promise<InboundEvent[]> {
  const refusal = events.some(({ type }) => type === "message") && (await overRunLimit(services, by.id));
  return refusal
    ? events.map((event) => (event.type === "message" ? { type: "notice", text: refusal } : event))
    : events;
}

/** Anyone may undo a stop, but only those who may approve can let a run spend more. */
export function whyNotResume({ access }: ChatServices, { run, paused }: ThreadState, by: Member): string | undefined {
  if (run) return "A run is already going here.";
  if (!paused) return "There is nothing to resume here.";
  if (paused.outcome !== "paused" || by.id === paused.run.owner.id || mayApprove(access, by, paused.run.owner))
    return undefined;
  return "Only the person who started this run, or an approver, can extend it.";
}

/** The first decision by someone who may make it wins. A question for the asker is theirs alone, whoever approves commands. */
export async function decide(
  services: ChatServices,
  { thread, callId }: { thread: ThreadId; callId: string },
  verdict: Verdict,
  by: Member,
): Promise<Reply> {
  const state = await services.threads.current(thread);
  const { run, place } = state;
  const open = openCall(state, callId);
  if (!run || !place || !open?.approval || !awaitsDecision(open)) return { text: "That has already been decided." };
  const access = open.approval.request.confirms ? { ...services.access, approvers: [] } : services.access;
  if (!mayUse(access, by, place) || !mayApprove(access, by, run.owner)) {
    const platform = services.platforms.find(({ name }) => name === place.platform);
    const names = await Promise.all(access.approvers.map((id) => platform?.nameOf(id, place) ?? id));
    return { text: `Only ${names.join(", ") || run.owner.name} can decide that.`, refusal: true };
  }
  if (verdict === "all" && !isContained(open.approval.request)) return undefined;
  const id = `decision:${callId}`;
  await services.journal.append(thread, [{ type: "decision", id, callId, verdict, by: personOf(by) }], id);
  return undefined;
}

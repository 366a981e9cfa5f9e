import { isContained } from "../../core/loop/calls.ts";
import type { Verdict } from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { awaitsDecision, openCall, type ThreadState } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import { type Reactable, reactableKey } from "../delivery/reactables.ts";
import type { IncomingReaction, Member, Reaction } from "../platform.ts";
import { mayApprove, mayUse, personOf } from "./access.ts";
import type { ChatServices } from "./services.ts";

const VERDICTS: Partial<Record<Reaction, Verdict>> = {
  yes: "approved",
  up: "approved",
  all: "all",
  no: "denied",
  down: "denied",
};

export async function handleReaction(
  services: ChatServices,
  { message, by, reaction, replayed }: IncomingReaction,
): Promise<void> {
  const target = await services.records.get<Reactable>(reactableKey(message));
  if (!target) return;
  const verdict = VERDICTS[reaction];
  if (target.callId) return verdict && decideApproval(services, { ...target, callId: target.callId }, verdict, by);

  const state = await services.threads.current(target.thread);
  if (!state.place || !mayUse(services.access, by, state.place)) return;
  const panel = reaction === "up" || reaction === "down" ? target.finding : undefined;
  // An old reaction stays on the message. Counted again, it would undo the person's later change of mind.
  const counted = `${state.id}:voted:${message}:${by.id}:${reaction}`;
  if (panel && !(replayed && (await services.records.get(counted)))) {
    const votes = modes.flatMap(({ vote }) => vote?.(state, panel, personOf(by), reaction === "down") ?? []);
    if (votes.length > 0) await services.journal.append(state.id, votes);
    await services.records.set(counted, true);
  }
  if (reaction === "resume" && state.paused?.run.id === target.run && !whyNotResume(services, state, by)) {
    await services.journal.append(state.id, [{ type: "resume", by: personOf(by) }]);
  }
}

/** Anyone may undo a stop, but only those who may approve can let a run spend more. */
export function whyNotResume({ access }: ChatServices, { run, paused }: ThreadState, by: Member): string | undefined {
  if (run) return "A run is already going here.";
  if (!paused) return "There is nothing to resume here.";
  if (paused.outcome !== "paused" || by.id === paused.run.owner.id || mayApprove(access, by, paused.run.owner))
    return undefined;
  return "Only the person who started this run, or an approver, can extend it.";
}

/** The first decision by someone who may make it wins. Any other is ignored. */
export async function decideApproval(
  services: ChatServices,
  { thread, callId }: { thread: ThreadId; callId: string },
  verdict: Verdict,
  by: Member,
): Promise<void> {
  const state = await services.threads.current(thread);
  const open = openCall(state, callId);
  if (!state.run || !state.place || !open?.approval || !awaitsDecision(open)) return;
  if (!mayUse(services.access, by, state.place) || !mayApprove(services.access, by, state.run.owner)) return;
  if (verdict === "all" && !isContained(open.approval.request)) return;
  const id = `decision:${callId}`;
  await services.journal.append(thread, [{ type: "decision", id, callId, verdict, by: personOf(by) }], id);
}

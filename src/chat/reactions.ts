import type { Verdict } from "../core/events.ts";
import type { ThreadId } from "../core/place.ts";
import { awaitsDecision, openCall } from "../core/state.ts";
import { mayApprove, mayUse, personOf } from "./access.ts";
import type { Desk } from "./desk.ts";
import type { IncomingReaction, Member, MessageId, Reaction } from "./platform.ts";

const VERDICTS: Partial<Record<Reaction, Verdict>> = { yes: "approved", up: "approved", no: "denied", down: "denied" };

/** What a reaction to one of the bot's messages refers to. */
export interface Reactable {
  thread: ThreadId;
  callId: string;
}

/** Keyed by the message alone, because Slack's reaction events name no thread. */
export function reactableKey(message: MessageId): string {
  return `message:${message}`;
}

export async function handleReaction(desk: Desk, { message, by, reaction }: IncomingReaction): Promise<void> {
  const verdict = VERDICTS[reaction];
  const target = verdict && (await desk.records.get<Reactable>(reactableKey(message)));
  if (verdict && target) await decideApproval(desk, target, verdict, by);
}

/** The first decision by someone who may make it wins. Any other is ignored. */
export async function decideApproval(
  desk: Desk,
  { thread, callId }: Reactable,
  verdict: Verdict,
  by: Member,
): Promise<void> {
  const state = await desk.threads.current(thread);
  if (!state.run || !state.place || !awaitsDecision(openCall(state, callId))) return;
  if (!mayUse(desk.access, by, state.place) || !mayApprove(desk.access, by, state.run.owner)) return;
  const id = `decision:${callId}`;
  await desk.journal.append(thread, [{ type: "decision", id, callId, verdict, by: personOf(by) }], id);
}

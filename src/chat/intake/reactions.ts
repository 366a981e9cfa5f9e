import { isContained } from "../../core/loop/calls.ts";
import type { Verdict } from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { awaitsDecision, openCall, type ThreadState } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import { type Ledger, ledgerKey } from "../delivery/outbox.ts";
import type { IncomingReaction, Member, MessageId, Reaction } from "../platform.ts";
import type { View } from "../views.ts";
import { mayApprove, mayUse, personOf } from "./access.ts";
import type { Desk } from "./services.ts";

const VERDICTS: Partial<Record<Reaction, Verdict>> = {
  yes: "approved",
  up: "approved",
  all: "all",
  no: "denied",
  down: "denied",
};

/** What a reaction to one of the bot's messages refers to: a call, a panel to vote on, or a paused run. */
export interface Reactable {
  thread: ThreadId;
  callId?: string;
  /** The panel's id. Stored records have it under this name. */
  finding?: number;
  run?: number;
}

/** Keyed by the message alone, because Slack's reaction events name no thread. */
export function reactableKey(message: MessageId): string {
  return `message:${message}`;
}

/** The reactions that the bot puts on a reply for people to press, and what they refer to. */
export function buttonsOf(view: View): { reactions: Reaction[]; target: Omit<Reactable, "thread"> } | undefined {
  if (view.kind === "panel" && view.votable) return { reactions: ["up", "down"], target: { finding: view.id } };
  if (view.kind === "notice" && view.resumes) return { reactions: ["resume"], target: { run: view.resumes } };
  if (view.kind !== "approval" || view.outcome) return undefined;
  return {
    reactions: isContained(view.request) ? ["yes", "no", "all"] : ["yes", "no"],
    target: { callId: view.callId },
  };
}

/** The bot's messages in a thread on whose reactions a run waits. */
export async function openRequests({ records }: Desk, thread: ThreadId): Promise<MessageId[]> {
  const replies = (await records.get<Ledger>(ledgerKey(thread)))?.replies ?? [];
  return replies
    .filter(({ items }) => /^(approval|notice):/.test(items[0] ?? ""))
    .flatMap(({ pieces }) => pieces.at(-1)?.id ?? []);
}

export async function handleReaction(desk: Desk, { message, by, reaction }: IncomingReaction): Promise<void> {
  const target = await desk.records.get<Reactable>(reactableKey(message));
  if (!target) return;
  const verdict = VERDICTS[reaction];
  if (target.callId) return verdict && decideApproval(desk, { ...target, callId: target.callId }, verdict, by);

  const state = await desk.threads.current(target.thread);
  if (!state.place || !mayUse(desk.access, by, state.place)) return;
  const panel = reaction === "up" || reaction === "down" ? target.finding : undefined;
  const votes = modes.flatMap(({ vote }) => (panel && vote?.(state, panel, personOf(by), reaction === "down")) || []);
  if (votes.length > 0) await desk.journal.append(state.id, votes);
  if (reaction === "resume" && state.paused?.run.id === target.run && !whyNotResume(desk, state, by)) {
    await desk.journal.append(state.id, [{ type: "resume", by: personOf(by) }]);
  }
}

/** Anyone may undo a stop, but only those who may approve can let a run spend more. */
export function whyNotResume({ access }: Desk, { run, paused }: ThreadState, by: Member): string | undefined {
  if (run) return "A run is already going here.";
  if (!paused) return "There is nothing to resume here.";
  if (paused.outcome !== "paused" || by.id === paused.run.owner.id || mayApprove(access, by, paused.run.owner))
    return undefined;
  return "Only the person who started this run, or an approver, can extend it.";
}

/** The first decision by someone who may make it wins. Any other is ignored. */
export async function decideApproval(
  desk: Desk,
  { thread, callId }: { thread: ThreadId; callId: string },
  verdict: Verdict,
  by: Member,
): Promise<void> {
  const state = await desk.threads.current(thread);
  const open = openCall(state, callId);
  if (!state.run || !state.place || !open?.approval || !awaitsDecision(open)) return;
  if (!mayUse(desk.access, by, state.place) || !mayApprove(desk.access, by, state.run.owner)) return;
  if (verdict === "all" && !isContained(open.approval.request)) return;
  const id = `decision:${callId}`;
  await desk.journal.append(thread, [{ type: "decision", id, callId, verdict, by: personOf(by) }], id);
}

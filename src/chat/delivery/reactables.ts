import { isContained } from "../../core/loop/calls.ts";
import type { Records } from "../../core/ports/store.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import type { MessageId, Reaction } from "../platform.ts";
import type { View } from "../views.ts";
import { type Ledger, ledgerKey } from "./outbox.ts";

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

/** The bot's messages in a thread whose reactions matter: `requests` that a run waits on, and findings to vote on. */
export async function awaitingReactions(
  records: Records,
  thread: ThreadId,
): Promise<{ requests: MessageId[]; votable: MessageId[] }> {
  const { replies = [], votable = [] } = (await records.get<Ledger>(ledgerKey(thread))) ?? {};
  const requests = replies
    .filter(({ items }) => /^(approval|notice):/.test(items[0] ?? ""))
    .flatMap(({ pieces }) => pieces.at(-1)?.id ?? []);
  return { requests, votable };
}

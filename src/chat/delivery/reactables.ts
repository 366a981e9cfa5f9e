import { isContained } from "../../core/loop/calls.ts";
import type { Records } from "../../core/ports/store.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import type { Button, MessageId } from "../platform.ts";
import type { View } from "../views.ts";
import { type Ledger, ledgerKey } from "./outbox.ts";

/** What a reaction to one of the bot's messages refers to: a call, a panel to vote on, a run, or a ready reply. */
export interface Reactable {
  thread: ThreadId;
  callId?: string;
  /** The panel's id. Stored records have it under this name. */
  finding?: number;
  run?: number;
  stops?: number;
  offers?: { reply: string; run: number };
}

/** Keyed by the message alone, because Slack's reaction events name no thread. */
export function reactableKey(message: MessageId): string {
  return `message:${message}`;
}

/** A reply's buttons, and what they refer to. The bot also puts each one's reaction on the reply. */
export function buttonsOf(view: View): { buttons: Button[]; target: Omit<Reactable, "thread"> } | undefined {
  const button = (choice: Button["choice"], label: string, style?: Button["style"]): Button => ({
    choice,
    label,
    style,
  });
  if ("stops" in view && view.stops) return { buttons: [button("stop", "Stop")], target: { stops: view.stops } };
  if (view.kind === "panel" && view.votable)
    return { buttons: [button("up", "Confirm"), button("down", "Dispute")], target: { finding: view.id } };
  if (view.kind === "notice" && view.resumes)
    return { buttons: [button("resume", "Continue", "primary")], target: { run: view.resumes } };
  if (view.kind === "message" && view.offers)
    return { buttons: [button("yes", view.offers.reply, "primary")], target: { offers: view.offers } };
  if (view.kind !== "approval" || view.outcome) return undefined;
  const [yes, no] = view.request.confirms ? ["Confirm", "Cancel"] : ["Approve", "Deny"];
  const rest = isContained(view.request) ? [button("all", "Allow the rest too")] : [];
  return {
    buttons: [button("yes", yes, "primary"), button("no", no, "danger"), ...rest],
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
    .filter(({ items }) => /^(approval|notice|message):/.test(items[0] ?? ""))
    .flatMap(({ pieces }) => pieces.at(-1)?.id ?? []);
  return { requests, votable };
}

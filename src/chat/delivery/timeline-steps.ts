// Shows a run's steps, and the approval requests among them.

import type { Call } from "../../core/messages.ts";
import type { Entry, EventOf } from "../../core/thread/events.ts";
import { awaitsDecision, openCall, type Run } from "../../core/thread/state.ts";
import type { ActionView, ApprovalView } from "../views.ts";
import { put, type Timeline } from "./timeline.ts";

const VERDICTS = {
  approved: "✅ Approved by",
  all: "⏩ Approved, with this run's other sandboxed commands that have no network, by",
  denied: "❌ Denied by",
};

export function showSteps(timeline: Timeline, run: Run, entry: Entry): void {
  const { event } = entry;
  if (event.type === "reply" || event.type === "calls") showStep(timeline, run, entry, event);
  const open = "callId" in event ? openCall(timeline.state, event.callId) : undefined;
  if (!open) return;
  if (event.type === "approval") {
    const { callId, request } = event;
    put(timeline, entry, `approval:${callId}`, {
      kind: "approval",
      callId,
      tool: open.call.name,
      request,
      owner: run.owner,
    });
  }
  if (event.type === "decision" && awaitsDecision(open)) {
    closeApproval(timeline, entry, event.callId, `${VERDICTS[event.verdict]} ${event.by.name}`);
  }
  if (event.type === "result") showResult(timeline, entry, event);
  if (event.type === "progress") updateAction(timeline, entry, event.callId, { progress: event.display });
}

function showStep(timeline: Timeline, run: Run, entry: Entry, event: EventOf<"reply" | "calls">): void {
  // A scheduled run speaks only when it has news.
  if (run.message === undefined) return;
  const reply = event.type === "reply" ? event : undefined;
  // These calls read better as a thought than as an action. What `send_message` says gets a reply of its own.
  const thinking = event.calls.filter(({ name }) => name === "think" || name === "stop").map(inputOf);
  // Code's own look at the notes, the library and the chat is housekeeping. What matters there shows as a source.
  const routine = (name: string): boolean =>
    event.type === "calls" && event.focus !== undefined && /^(?:memory_|search_(?:library|chat)$)/.test(name);
  const actions = event.calls
    .filter(({ name }) => !["think", "stop", "send_message"].includes(name) && !routine(name))
    .map(actionOf);
  const beside =
    event.calls.length || (reply && !reply.problem && run.traits.thinksIn?.includes(reply.purpose)) ? event.text : "";
  const written = [reply?.reasoning, beside, ...thinking].filter((part) => part?.trim()).join("\n\n");
  const { id, cycle } = timeline.group;
  // Over many cycles, a small model says the same thing turn after turn.
  const thought = timeline.announced.has(written) ? "" : written;
  if (cycle) timeline.announced.add(written);
  if (!thought && actions.length === 0) return;
  const step = { id: entry.seq, thought, actions, cycle };
  put(
    timeline,
    entry,
    `step:${entry.seq}`,
    { kind: "steps", steps: [step] },
    { group: id, number: ++timeline.group.steps, cycle },
  );
}

export function showResult(
  timeline: Timeline,
  entry: Entry,
  { callId, status, text, display }: EventOf<"result">,
): void {
  updateAction(timeline, entry, callId, { result: { status, preview: display ?? text } });
  if (status === "expired") closeApproval(timeline, entry, callId, "⌛ Expired, so it did not run");
  else if (awaitsDecision(openCall(timeline.state, callId)))
    closeApproval(timeline, entry, callId, "⏹️ Cancelled, so it did not run");
}

function updateAction(timeline: Timeline, entry: Entry, callId: string, change: Partial<ActionView>): void {
  for (const item of timeline.items.values()) {
    const action = item.view.kind === "steps" && item.view.steps[0]?.actions.find((one) => one.callId === callId);
    if (!action) continue;
    Object.assign(action, change);
    item.changed = entry.seq;
  }
}

function closeApproval(timeline: Timeline, entry: Entry, callId: string, outcome: string): void {
  const item = timeline.items.get(`approval:${callId}`);
  if (!item) return;
  (item.view as ApprovalView).outcome = outcome;
  item.changed = entry.seq;
}

function actionOf(call: Call): ActionView {
  return { callId: call.id, tool: call.name, input: inputOf(call) };
}

/** A first argument that is text speaks for itself. The others are named. */
function inputOf({ args }: Call): string {
  const shown = Object.entries(args).map(([name, value], index) => {
    if (typeof value !== "string") return `${name}: ${JSON.stringify(value)}`;
    return index === 0 ? value : `${name}: ${value}`;
  });
  return shown.join(shown.some((part) => part.includes("\n")) ? "\n" : ", ");
}

// Shows a run's steps, and the approval requests among them.

import type { Call } from "../../core/messages.ts";
import type { Entry, EventOf } from "../../core/thread/events.ts";
import { awaitsDecision, openCall, type Run } from "../../core/thread/state.ts";
import type { ActionView, ApprovalView, View } from "../views.ts";
import { put, type Timeline } from "./timeline.ts";

const VERDICTS = {
  approved: "✅ Approved by",
  all: "⏩ Approved, with this run's other sandboxed commands that have no network, by",
  denied: "❌ Denied by",
};

const ANSWERS = { approved: "✅ Confirmed by", all: "✅ Confirmed by", denied: "❌ Cancelled by" };
/** What these do gets a reply of its own, reads better as a thought, or is housekeeping. */
const SPEAK_FOR_THEMSELVES = ["think", "stop", "send_message", "remind", "watch", "start_research", "more_tools"];

export function showSteps(timeline: Timeline, run: Run, entry: Entry): void {
  const { event } = entry;
  if (event.type === "reply" || event.type === "calls") showStep(timeline, run, entry, event);
  const open = "callId" in event ? openCall(timeline.state, event.callId) : undefined;
  if (!open) return;
  if (event.type === "approval") showApproval(timeline, run, entry, open.call, event);
  if (event.type === "decision" && awaitsDecision(open)) {
    const verdicts = open.approval?.request.confirms ? ANSWERS : VERDICTS;
    closeApproval(timeline, entry, event.callId, `${verdicts[event.verdict]} ${event.by.name}`);
    const isShown = run.message !== undefined && !SPEAK_FOR_THEMSELVES.includes(open.call.name);
    if (event.verdict !== "denied" && isShown && !asksInPlace(timeline))
      addStep(timeline, entry, "", [actionOf(open.call)]);
  }
  if (event.type === "result") showResult(timeline, entry, event);
  if (event.type === "progress") updateAction(timeline, entry, event.callId, { progress: event.display });
}

/** The call leaves its step, and takes the thought along as its reason, so that its result can come after the request. */
function showApproval(
  timeline: Timeline,
  run: Run,
  entry: Entry,
  call: Call,
  { callId, request }: EventOf<"approval">,
): void {
  let why = `For “${run.task.replace(/\s+/g, " ").slice(0, 100)}”:`;
  for (const item of asksInPlace(timeline) ? [] : timeline.items.values()) {
    const step = item.view.kind === "steps" ? item.view.steps[0] : undefined;
    if (!step?.actions.some((action) => action.callId === callId)) continue;
    why = step.thought || why;
    step.actions = step.actions.filter((action) => action.callId !== callId);
    item.changed = entry.seq;
    if (step.actions.length === 0 && step.id === entry.seq - 1) timeline.items.delete(item.key);
  }
  // The rest of a cycle goes in a new reply, below the request.
  if (timeline.group.cycle) timeline.group.id = entry.seq;
  put(timeline, entry, `approval:${callId}`, {
    kind: "approval",
    callId,
    tool: call.name,
    request,
    owner: run.owner,
    why,
  });
}

/** A terminal asks right under the step, and prints the result below that. */
function asksInPlace({ state }: Timeline): boolean {
  return state.place?.platform === "terminal";
}

function showStep(timeline: Timeline, run: Run, entry: Entry, event: EventOf<"reply" | "calls">): void {
  // A scheduled run speaks only when it has news.
  if (run.message === undefined) return;
  const reply = event.type === "reply" ? event : undefined;
  const thinking = event.calls.filter(({ name }) => name === "think" || name === "stop").map(inputOf);
  // Code's own look at the notes, the library and the chat is housekeeping. What matters there shows as a source.
  const routine = (name: string): boolean =>
    event.type === "calls" && run.traits.budget !== undefined && /^(?:memory_|search_(?:library|chat)$)/.test(name);
  const actions = event.calls
    .filter(({ name }) => !SPEAK_FOR_THEMSELVES.includes(name) && !routine(name))
    .map(actionOf);
  const beside =
    event.calls.length || (reply && !reply.problem && run.traits.thinksIn?.includes(reply.purpose)) ? event.text : "";
  const written = [reply?.reasoning, beside, ...thinking].filter((part) => part?.trim()).join("\n\n");
  // Over many cycles, a small model says the same thing turn after turn.
  const thought = timeline.announced.has(written) ? "" : written;
  if (timeline.group.cycle) timeline.announced.add(written);
  if (thought || actions.length > 0) addStep(timeline, entry, thought, actions);
}

function addStep(timeline: Timeline, entry: Entry, thought: string, actions: ActionView[]): void {
  const { id, cycle } = timeline.group;
  const { run } = timeline.state;
  // A long run has its Stop button on its status. Any other has it on its first step.
  const hasButton = [...timeline.items.values()].some(({ view }) => "stops" in view && view.stops);
  const isPlanned =
    actions.length > 0 && thought !== "" && timeline.statusPanel?.printed?.text.includes(` ${thought} (`);
  const view: View = {
    kind: "steps",
    steps: [{ id: entry.seq, thought, isPlanned, actions, cycle }],
    stops: hasButton ? undefined : run?.id,
  };
  put(timeline, entry, `step:${entry.seq}`, view, { group: id, number: ++timeline.group.steps, cycle });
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
  const { query, url, path, key, claim, sql, command, code, expression } = call.args;
  const subject = query ?? url ?? sql ?? path ?? key ?? claim ?? command ?? code ?? expression;
  return {
    callId: call.id,
    tool: call.name,
    input: inputOf(call),
    subject: typeof subject === "string" ? subject : inputOf(call),
  };
}

/** A first argument that is text speaks for itself. The others are named. */
function inputOf({ args }: Call): string {
  const shown = Object.entries(args).map(([name, value], index) => {
    if (typeof value !== "string") return `${name}: ${JSON.stringify(value)}`;
    return index === 0 ? value : `${name}: ${value}`;
  });
  return shown.join(shown.some((part) => part.includes("\n")) ? "\n" : ", ");
}

import type { Entry, Event, EventOf } from "../core/events.ts";
import { threadFold } from "../core/fold.ts";
import type { Fold } from "../core/folds.ts";
import type { Call } from "../core/model.ts";
import { awaitsDecision, openCall, type Run, type ThreadState } from "../core/state.ts";
import type { ActionView, ApprovalView, View } from "./views.ts";

/** One thing to show in a thread. It may change later, as when a step's result arrives. */
export interface Item {
  key: string;
  view: View;
  at: number;
  /** The position of the last event that changed it. */
  changed: number;
  /** For a step: its run, and its number there. */
  step?: { run: number; number: number };
}

/** What a thread's journal looks like to people. */
export interface Board {
  seq: number;
  state: ThreadState;
  title: string;
  /** In order of appearance. Delivery removes those that it is done with. */
  items: Map<string, Item>;
  /** Drafts that began before this position are over. */
  draftsFrom: number;
}

export const boardFold: Fold<Board> = {
  start: (thread) => ({ seq: 0, state: threadFold.start(thread), title: "", items: new Map(), draftsFrom: 0 }),
  apply(board, entry) {
    show(board, entry);
    if (board.state.run) showRun(board, board.state.run, entry);
    threadFold.apply(board.state, entry);
    // People never see the prompt, so this copy of the state need not keep it.
    board.state.transcript.length = 0;
  },
};

function put(board: Board, { seq, at }: Entry, key: string, view: View, step?: Item["step"]): void {
  board.items.set(key, { key, view, at, changed: seq, step });
}

function notice(board: Board, entry: Entry, text: string): void {
  put(board, entry, `notice:${entry.seq}`, { kind: "notice", text });
}

function show(board: Board, entry: Entry): void {
  const { event } = entry;
  if (event.type === "message" && event.addressed) board.title ||= event.text;
  if (event.type === "notice") notice(board, entry, event.text);
  if (event.type === "reply" || event.type === "finished" || event.type === "clear") board.draftsFrom = entry.seq;
  if (event.type === "clear") {
    for (const { call } of board.state.run?.open ?? []) {
      showResult(board, entry, { type: "result", callId: call.id, status: "stopped", text: "The thread was cleared." });
    }
    put(board, entry, `notice:${entry.seq}`, {
      kind: "notice",
      text: `🧹 ${event.by.name} cleared this thread. I have forgotten everything above.`,
    });
  }
}

function showRun(board: Board, run: Run, entry: Entry): void {
  const { event } = entry;
  const open = "callId" in event ? openCall(board.state, event.callId) : undefined;
  if (event.type === "reply") showStep(board, run, entry, event);
  if (event.type === "answer") put(board, entry, `answer:${entry.seq}`, { kind: "answer", text: event.text });
  if (event.type === "finished" && event.reason) {
    const view: View = {
      kind: "notice",
      text: `${event.outcome === "stopped" ? "⏹️" : "⚠️"} ${event.reason}`,
      loud: event.outcome !== "stopped",
    };
    put(board, entry, `notice:${entry.seq}`, view);
  }
  const upkeep = upkeepNotice(event);
  if (upkeep) notice(board, entry, upkeep);
  if (!open) return;
  if (event.type === "approval") {
    const { callId, request } = event;
    put(board, entry, `approval:${callId}`, {
      kind: "approval",
      callId,
      tool: open.call.name,
      request,
      owner: run.owner,
    });
  }
  if (event.type === "decision" && awaitsDecision(open)) {
    const outcome = `${event.verdict === "denied" ? "❌ Denied" : "✅ Approved"} by ${event.by.name}`;
    closeApproval(board, entry, event.callId, outcome);
  }
  if (event.type === "result") showResult(board, entry, event);
}

/** Nothing leaves the model's view, and no other model takes over, without the thread being told. */
function upkeepNotice(event: Event): string | undefined {
  if (event.type === "fallback") return `🔁 ${event.model} takes over for this run. ${event.reason}`;
  if (event.type === "clipped")
    return "✂️ One message is too long for the model to see at once. It sees both ends, and can read the rest in parts.";
  if (event.type !== "compaction") return undefined;
  if (event.dropped)
    return `⚠️ I could not summarise the oldest messages, so I dropped them from the model's context. ${event.dropped}`;
  return "🗜️ I summarised the oldest messages to make room.";
}

function showStep(board: Board, run: Run, entry: Entry, reply: EventOf<"reply">): void {
  // The `think` tool's argument is a thought, and reads better as one than as an action.
  const thinking = reply.calls.filter(({ name }) => name === "think").map(inputOf);
  const actions = reply.calls.filter(({ name }) => name !== "think").map(actionOf);
  const beside = reply.calls.length ? reply.text : "";
  const thought = [reply.reasoning, beside, ...thinking].filter((part) => part?.trim()).join("\n\n");
  if (!thought && actions.length === 0) return;
  const view: View = { kind: "steps", steps: [{ id: entry.seq, thought, actions }] };
  put(board, entry, `step:${entry.seq}`, view, { run: run.id, number: run.steps + 1 });
}

function showResult(board: Board, entry: Entry, { callId, status, text, display }: EventOf<"result">): void {
  for (const item of board.items.values()) {
    const action = item.view.kind === "steps" && item.view.steps[0]?.actions.find((one) => one.callId === callId);
    if (!action) continue;
    action.result = { status, preview: display ?? text };
    item.changed = entry.seq;
  }
  if (status === "expired") closeApproval(board, entry, callId, "⌛ Expired, so it did not run");
  else if (awaitsDecision(openCall(board.state, callId)))
    closeApproval(board, entry, callId, "⏹️ Cancelled, so it did not run");
}

function closeApproval(board: Board, entry: Entry, callId: string, outcome: string): void {
  const item = board.items.get(`approval:${callId}`);
  if (!item) return;
  (item.view as ApprovalView).outcome = outcome;
  item.changed = entry.seq;
}

function actionOf(call: Call): ActionView {
  return { callId: call.id, tool: call.name, input: inputOf(call) };
}

function inputOf({ args }: Call): string {
  const values = Object.values(args);
  if (values.length === 1 && typeof values[0] === "string") return values[0];
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}

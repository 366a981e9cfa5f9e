import type { DriverEvent, Entry, EventOf } from "./events.ts";
import type { Fold } from "./folds.ts";
import { spoken } from "./prompt.ts";
import { awaitsDecision, isRunning, openCall, type RunningState, type ThreadState } from "./state.ts";

/** A thread's state is its journal, folded. */
export const threadFold: Fold<ThreadState> = {
  start: (id) => ({ id, seq: 0, joined: false, people: new Set(), transcript: [], waiting: [], callIds: new Set() }),
  apply,
};

function apply(state: ThreadState, { seq, at, event }: Entry): void {
  // Ids stay taken even when the reply came too late, so that an old approval can never match a new call.
  if (event.type === "reply") for (const call of event.calls) state.callIds.add(call.id);

  switch (event.type) {
    case "message":
      state.place = event.place;
      state.joined = true;
      state.people.add(event.author.id);
      state.waiting.push({ seq, event, addressed: event.addressed, message: spoken(event, at) });
      return;
    case "command":
      state.place ??= event.place;
      return;
    case "decision": {
      const open = openCall(state, event.callId);
      if (open?.approval && awaitsDecision(open))
        Object.assign(open.approval, { verdict: event.verdict, by: event.by });
      return;
    }
    case "posted": {
      const approval = openCall(state, event.callId)?.approval;
      if (approval) approval.postedAt = at;
      return;
    }
    case "stop":
      if (state.run) state.run.stoppedBy ??= event.by;
      for (const heard of state.waiting) heard.addressed = false;
      return;
    case "clear":
      Object.assign(state, { joined: true, transcript: [], waiting: [], run: undefined });
      return;
    case "notice":
      return;
    case "run":
      startRun(state, event, seq);
      return;
    default:
      // With no run, this is the late result of one that was cleared.
      if (isRunning(state)) applyToRun(state, event, seq);
  }
}

function startRun(state: ThreadState, { message, mode, owner }: EventOf<"run">, seq: number): void {
  const asked = state.waiting.find((heard) => heard.seq === message && heard.addressed);
  if (!asked) return;
  admit(state, message, seq);
  state.run = { id: seq, mode, owner, task: asked.event.text, steps: 0, log: [], badReplies: [], open: [] };
}

function applyToRun(state: RunningState, event: DriverEvent, seq: number): void {
  const { run } = state;
  if (event.type === "reply") {
    addReply(state, event, seq);
    return;
  }
  run.log.push(event);
  if (event.type === "finished") (state as ThreadState).run = undefined;

  const open = "callId" in event ? openCall(state, event.callId) : undefined;
  if (!open) return;
  if (event.type === "approval") open.approval = { seq };
  if (event.type === "started") open.started = true;
  if (event.type === "result") {
    run.open = run.open.filter((other) => other !== open);
    const { id: callId, name } = open.call;
    state.transcript.push({ seq, message: { role: "tool", callId, name, text: event.text } });
  }
}

function addReply(state: RunningState, reply: EventOf<"reply">, seq: number): void {
  const { run, transcript } = state;
  admit(state, reply.seen, seq);
  if (reply.instruction) transcript.push({ seq, message: { role: "user", text: reply.instruction } });
  const text = reply.problem ? (reply.raw ?? reply.text) : reply.text;
  if (text || reply.calls.length) {
    transcript.push({ seq, message: { role: "assistant", text, calls: reply.calls, opaque: reply.opaque } });
  }
  if (reply.problem) {
    run.badReplies.push(reply);
    return;
  }
  run.badReplies = [];
  run.steps++;
  run.log.push(reply);
  run.open = reply.calls.map((call) => ({ call }));
}

/** Moves the waiting messages up to a position into the transcript. */
function admit(state: ThreadState, through: number, seq: number): void {
  for (const heard of state.waiting) if (heard.seq <= through) state.transcript.push({ seq, message: heard.message });
  state.waiting = state.waiting.filter((heard) => heard.seq > through);
}

import type { DriverEvent, Entry, EventOf } from "./events.ts";
import type { Fold } from "./folds.ts";
import type { Usage } from "./model.ts";
import { spoken } from "./prompt.ts";
import { awaitsDecision, isRunning, openCall, type RunningState, type Spent, type ThreadState } from "./state.ts";
import { addReply, addResult, admit, clip, summarise } from "./transcript.ts";

/** A thread's state is its journal, folded. */
export const threadFold: Fold<ThreadState> = {
  start: (id) => ({
    id,
    seq: 0,
    joined: false,
    people: new Set(),
    config: {},
    room: 4000,
    tokenScale: 1,
    spent: nothingSpent(),
    callIds: new Set(),
    ...forgotten(),
  }),
  apply,
};

/** All that `clear` wipes. */
function forgotten(): Pick<ThreadState, "transcript" | "waiting" | "summary" | "groups" | "run"> {
  return { transcript: [], waiting: [], summary: undefined, groups: [], run: undefined };
}

function nothingSpent(): Spent {
  return { modelCalls: 0, toolCalls: 0, input: 0, output: 0, cost: 0, unpriced: 0 };
}

function apply(state: ThreadState, { seq, at, event }: Entry): void {
  // Ids stay taken even when the reply came too late, so that an old approval can never match a new call.
  if ("calls" in event) for (const call of event.calls) state.callIds.add(call.id);
  if ("usage" in event && event.usage) addUsage(state, event.usage);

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
      Object.assign(state, forgotten(), { joined: true });
      return;
    case "configured":
      state.config = event.config;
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

function addUsage({ spent, run }: ThreadState, { input, output, cost }: Usage): void {
  for (const total of run ? [spent, run.spent] : [spent]) {
    total.modelCalls++;
    total.input += input;
    total.output += output;
    total.cost += cost ?? 0;
    if (cost === undefined) total.unpriced++;
  }
}

function startRun(state: ThreadState, { message, mode, owner }: EventOf<"run">, id: number): void {
  const asked = state.waiting.find((heard) => heard.seq === message && heard.addressed);
  if (!asked) return;
  admit(state, message);
  const progress = { steps: 0, log: [], badReplies: [], misfires: 0, open: [], results: new Map(), repeats: 0 };
  state.run = { id, message, mode, owner, task: asked.event.text, spent: nothingSpent(), ...progress };
}

function applyToRun(state: RunningState, event: DriverEvent, seq: number): void {
  const { run } = state;
  switch (event.type) {
    case "reply":
      applyReply(state, event, seq);
      return;
    case "compaction":
    case "clipped":
      if (event.type === "clipped") clip(state, event);
      else summarise(state, event, seq);
      run.overflow &&= "compacted";
      return;
    case "overflow":
      Object.assign(run, { overflow: "reported", room: event.room });
      return;
    case "fallback":
      Object.assign(run, { fallback: event.model, overflow: undefined, room: undefined });
      return;
    case "offered":
      if (!state.groups.includes(event.group)) state.groups.push(event.group);
      return;
    case "finished":
      (state as ThreadState).run = undefined;
      return;
    default:
      run.log.push(event);
      if ("callId" in event) applyToCall(state, event, seq);
  }
}

function applyReply(state: RunningState, reply: EventOf<"reply">, seq: number): void {
  const { run } = state;
  addReply(state, reply, seq);
  state.room = reply.room;
  state.tokenScale = Math.min(Math.max(reply.usage.input / reply.estimate, 1), 2.5);
  run.overflow = undefined;
  if (reply.problem) {
    run.badReplies.push(reply);
    run.misfires++;
    return;
  }
  run.badReplies = [];
  if (reply.calls.length === 0) run.misfires = 0;
  run.steps++;
  run.log.push(reply);
  run.open = reply.calls.map((call) => ({ call }));
}

function applyToCall(state: RunningState, event: Extract<DriverEvent, { callId: string }>, seq: number): void {
  const { run } = state;
  const open = openCall(state, event.callId);
  if (!open) return;
  if (event.type === "approval") open.approval = { seq };
  if (event.type === "started") open.started = true;
  if (event.type !== "result") return;
  run.open = run.open.filter((other) => other !== open);
  run.misfires = event.status === "invalid" ? run.misfires + 1 : 0;
  run.spent.toolCalls++;
  state.spent.toolCalls++;
  addResult(state, open.call, event, seq);
}

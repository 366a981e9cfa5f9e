// How the driver's events move a run along.
import { extended } from "../loop/budget.ts";
import { interrupted } from "../loop/calls.ts";
import { type Modes, modeOf } from "../ports/mode.ts";
import { spoken } from "./byline.ts";
import type { DriverEvent, EventOf } from "./events.ts";
import { gatherResult } from "./gathered.ts";
import { hasUnseenRequest, nothingSpent, openCall, type RunningState, type ThreadState } from "./state.ts";
import { addAnswer, addNote, addReply, addResult, admit, clip, summarise } from "./transcript.ts";

const UNANSWERED = "Nobody replied in time. Go on with your best assumption, and tell the team what it is.";

export function startRun(
  state: ThreadState,
  { message, mode, owner, budget }: EventOf<"run">,
  id: number,
  at: number,
  modes: Modes,
): void {
  const { traits, scheduled } = modeOf(modes, mode);
  const asked = [...state.waiting, ...state.backlog].find(({ seq }) => seq === message);
  const task = message === undefined ? scheduled?.(state)?.task : asked?.request?.text;
  // A stop, a clear or a resume may have landed between the driver's decision and its record.
  if (task === undefined || state.run) return;
  if (message === undefined)
    addNote(state, id, spoken({ author: owner, text: `(On schedule) ${task}` }, at).message.text);
  else admit(state, message);
  if (asked && state.backlog.includes(asked))
    state.transcript.push({ seq: asked.seq, message: asked.message, byline: asked.byline });
  state.backlog = state.backlog.filter((heard) => heard !== asked);
  if (state.paused?.run.traits.conversational || state.paused?.run.mode === mode) state.paused = undefined;
  const progress = { steps: 0, log: [], badReplies: [], misfires: 0, open: [], queued: [], repeats: 0, resumedFrom: 0 };
  const spending = { grant: budget, budget, spent: nothingSpent(), elapsedMs: 0, clockedAt: at };
  state.run = {
    id,
    message,
    mode,
    traits,
    owner,
    task,
    results: new Map(),
    interruptions: [],
    ...progress,
    ...spending,
  };
}

export function resumeRun(state: ThreadState, { by }: EventOf<"resume">, seq: number, at: number): void {
  if (state.run || !state.paused) return;
  const { run, outcome } = state.paused;
  const setAside = {
    stoppedBy: undefined,
    trust: run.trust === "doubt" ? run.trust : undefined,
    askedAt: undefined,
    interruptions: [],
  };
  const recovered = { fallback: undefined, overflow: undefined, badReplies: [], misfires: 0, repeats: 0 };
  const budget = outcome === "paused" ? extended(run) : run.budget;
  state.run = { ...run, ...setAside, ...recovered, budget, clockedAt: at, resumedFrom: run.log.length };
  state.paused = undefined;
  addNote(state, seq, `[${by.name} resumed the work.] Carry on with: ${run.task.slice(0, 500)}`);
}

export function applyToRun(state: RunningState, event: DriverEvent, seq: number, at: number, modes: Modes): void {
  const { run } = state;
  run.elapsedMs += at - run.clockedAt;
  run.clockedAt = at;
  switch (event.type) {
    case "reply":
      applyReply(state, event, seq);
      return;
    case "compaction":
    case "clipped":
      if (event.type === "clipped") clip(state, event);
      else summarise(state, event, seq, modes);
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
    case "note":
      addNote(state, seq, event.text, event.image);
      return;
    case "source":
      return;
    case "attached":
      state.unfetched.shift();
      return;
    case "unanswered":
      run.askedAt = undefined;
      addNote(state, seq, UNANSWERED);
      return;
    case "finished":
      endRun(state, event, seq);
      return;
    default:
      applyToLog(state, event, seq, at);
  }
}

function endRun(state: RunningState, { outcome, requeue }: EventOf<"finished">, seq: number): void {
  const { run } = state;
  if (requeue) state.backlog.unshift(...run.interruptions.filter((heard) => !state.waiting.includes(heard)));
  for (const open of run.open) if (!open.focus) addResult(state, open.call, interrupted(open), seq);
  // A question or a scheduled run that fails must not take the place of paused work that someone asked for.
  const passing = run.traits.conversational || run.message === undefined;
  if (outcome !== "answered" && outcome !== "limit" && !(passing && state.paused)) {
    state.paused = { run: { ...run, open: [], queued: [] }, outcome };
  }
  (state as ThreadState).run = undefined;
}

function applyToLog(state: RunningState, event: DriverEvent, seq: number, at: number): void {
  const { run } = state;
  run.log.push(event);
  if (event.type === "said" && event.asks && !hasUnseenRequest(state)) run.askedAt = at;
  if (event.type === "cycle") Object.assign(run, { repeats: 0, results: new Map() });
  if (event.type === "answer" && event.composed) addAnswer(state, event.text, seq);
  if (event.type === "calls") run.queued.push(event);
  if ("callId" in event) applyToCall(state, event, seq);

  const next = run.open.length === 0 ? run.queued.shift() : undefined;
  if (!next) return;
  run.open = next.calls.map((call) => ({ call, focus: next.focus }));
  if (next.focus) return;
  // Some providers refuse a call that does not follow a user's turn or a result.
  if ((state.transcript.at(-1)?.message.role ?? "assistant") === "assistant") {
    state.transcript.push({ seq, message: { role: "user", text: "Go on." } });
  }
  state.transcript.push({ seq, message: { role: "assistant", text: "", calls: next.asWritten ?? next.calls } });
}

function applyReply(state: RunningState, reply: EventOf<"reply">, seq: number): void {
  const { run } = state;
  if (!reply.transient) {
    addReply(state, reply, seq);
    state.room = reply.room;
    state.tokenScale = Math.min(Math.max(reply.usage.input / reply.estimate, 1), 2.5);
  }
  run.overflow = undefined;
  if (reply.problem) {
    run.badReplies.push(reply);
    run.misfires++;
    return;
  }
  run.badReplies = [];
  if (reply.calls.length === 0) run.misfires = 0;
  if (run.traits.answersIn?.includes(reply.purpose))
    run.interruptions = run.interruptions.filter((heard) => heard.seq > reply.seen);
  run.steps++;
  run.log.push(reply);
  run.open = reply.calls.map((call) => ({ call }));
}

function applyToCall(state: RunningState, event: Extract<DriverEvent, { callId: string }>, seq: number): void {
  const { run } = state;
  const open = openCall(state, event.callId);
  if (!open) return;
  if (event.type === "approval") open.approval = { seq, request: event.request };
  if (event.type === "started") open.started = true;
  if (event.type !== "result") return;
  run.open = run.open.filter((other) => other !== open);
  run.misfires = event.status === "invalid" ? run.misfires + 1 : 0;
  if (event.status === "unknown") run.trust = "doubt";
  run.spent.toolCalls++;
  state.spent.toolCalls++;
  if (!open.focus) addResult(state, open.call, event, seq);
  gatherResult(state, open.call, event);
}

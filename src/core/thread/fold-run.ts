// How the driver's events move a run along.

import { extended } from "./budget.ts";
import { spoken } from "./byline.ts";
import { type DriverEvent, type Event, type EventOf, is, type ModeEvent, type ThreadEvent } from "./events.ts";
import { gatherFiles, gatherResult, gatherSource } from "./gathered.ts";
import type { ModeList } from "./mode-fold.ts";
import { modeOf } from "./mode-fold.ts";
import { callKey, interrupted, unknownIfStarted } from "./results.ts";
import { hasUnseenRequest, nothingSpent, openCall, type RunningState, type ThreadState } from "./state.ts";
import {
  addAnswer,
  addInModelsName,
  addNote,
  addReply,
  addResult,
  admit,
  clip,
  summarise,
  withhold,
} from "./transcript.ts";

const UNANSWERED = "Nobody replied in time. Go on with your best assumption, and tell the team what it is.";

export function startRun(
  state: ThreadState,
  { message, mode, owner, budget }: EventOf<"run">,
  id: number,
  at: number,
  modes: ModeList,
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
  state.backlog = state.backlog.filter((pending) => pending !== asked);
  if (state.paused?.run.traits.conversational || state.paused?.run.mode === mode) state.paused = undefined;
  state.run = {
    id,
    message,
    mode,
    traits,
    owner,
    task,
    steps: 0,
    log: [],
    resumedFrom: 0,
    open: [],
    queued: [],
    repeats: { results: new Map(), inARow: 0 },
    recovery: { badReplies: [], failures: 0 },
    interruptions: [],
    budget: { granted: budget, limits: budget },
    spent: { ...nothingSpent(), ms: 0, clockedAt: at },
  };
}

export function resumeRun(state: ThreadState, { by }: EventOf<"resume">, seq: number, at: number): void {
  if (state.run || !state.paused) return;
  const { run, outcome } = state.paused;
  state.run = {
    ...run,
    resumedFrom: run.log.length,
    repeats: { ...run.repeats, inARow: 0 },
    recovery: { badReplies: [], failures: 0, historyLimit: run.recovery.historyLimit },
    trust: run.trust === "doubt" ? run.trust : undefined,
    askedAt: undefined,
    interruptions: [],
    budget: outcome === "paused" ? { ...run.budget, limits: extended(run) } : run.budget,
    spent: { ...run.spent, clockedAt: at },
    stoppedBy: undefined,
  };
  state.paused = undefined;
  // A mode may make its interrupted calls again, and some of those may have run already.
  const started = new Set(run.log.filter(is("started")).map(({ callId }) => callId));
  for (const call of run.log.filter(is("calls")).flatMap(({ calls }) => calls))
    if (started.has(call.id)) state.mayHaveRun.add(callKey(call));
  addNote(state, seq, `[${by.name} resumed the work.] Carry on with: ${run.task.slice(0, 500)}`);
}

type WithinRun = Exclude<Event, ThreadEvent | EventOf<"run" | "erased">>;

export function applyToRun(state: RunningState, event: WithinRun, seq: number, at: number, modes: ModeList): void {
  const { run } = state;
  const { spent, recovery } = run;
  spent.ms += at - (event.type === "restarted" ? Math.min(event.upSince, at) : spent.clockedAt);
  spent.clockedAt = at;
  switch (event.type) {
    case "reply":
      applyReply(state, event, seq);
      return;
    case "compaction":
    case "clipped":
      if (event.type === "clipped") clip(state, event);
      else if (!event.voided) summarise(state, event, seq, modes);
      recovery.overflow &&= "compacted";
      return;
    case "overflow":
      Object.assign(recovery, { overflow: "reported", historyLimit: event.room });
      return;
    case "fallback":
      Object.assign(recovery, { fallback: event.model, overflow: undefined, historyLimit: undefined });
      return;
    case "offered":
      if (!state.groups.includes(event.group)) state.groups.push(event.group);
      return;
    case "note":
      addNote(state, seq, event.text, event.image);
      return;
    case "source":
      gatherSource(state, event);
      return;
    case "attached":
      state.unfetched.shift();
      gatherFiles(state, event.file && [event.file]);
      state.readPrivate ||= event.file !== undefined;
      // A voice note with no text beside it is the request.
      run.task = run.task.trim() ? run.task : (event.transcript ?? run.task);
      return;
    case "progress": {
      const open = openCall(state, event.callId);
      if (open) open.parts = [...(open.parts ?? []), event];
      return;
    }
    case "unanswered":
      run.askedAt = undefined;
      addNote(state, seq, UNANSWERED);
      return;
    case "restarted":
      return;
    case "finished":
      endRun(state, event, seq);
      return;
    case "result":
      applyResult(state, event, seq);
      return;
    // The events from here on join the run's log, as results and usable replies do.
    case "calls":
      run.queued.push(event);
      openNextCalls(state, seq);
      break;
    case "approval":
      Object.assign(openCall(state, event.callId) ?? {}, { approval: { seq, request: event.request } });
      break;
    case "started":
      applyStart(state, event);
      break;
    case "said":
      if (event.asks && !hasUnseenRequest(state)) run.askedAt = at;
      break;
    case "cycle":
      run.repeats = { results: new Map(), inARow: 0 };
      break;
    case "answer":
    case "files":
      gatherFiles(state, event.files);
      if (event.type === "answer" && event.composed) addAnswer(state, event.text, seq);
      break;
    case "review":
      break;
    default:
      event satisfies ModeEvent;
  }
  run.log.push(event as DriverEvent);
}

function endRun(state: RunningState, { outcome, requeue, refused, seen = 0 }: EventOf<"finished">, seq: number): void {
  const { run } = state;
  if (refused) withhold(state, seen);
  if (requeue) state.backlog.unshift(...run.interruptions.filter((pending) => !state.waiting.includes(pending)));
  for (const open of run.open) if (!open.focus) addResult(state, open.call, interrupted(open), seq);
  // A question or a scheduled run that fails must not take the place of paused work that someone asked for.
  const incidental = run.traits.conversational || run.message === undefined;
  if (outcome !== "answered" && outcome !== "limit" && !(incidental && state.paused)) {
    state.paused = { run: { ...run, open: [], queued: [] }, outcome };
  }
  (state as ThreadState).run = undefined;
}

function applyReply(state: RunningState, reply: EventOf<"reply">, seq: number): void {
  const { run } = state;
  const { recovery } = run;
  if (!reply.transient) {
    addReply(state, reply, seq);
    state.historyLimit = reply.room;
    state.tokenScale = Math.min(Math.max(reply.usage.input / reply.estimate, 1), 2.5);
  }
  recovery.overflow = undefined;
  if (reply.problem) {
    recovery.badReplies.push(reply);
    recovery.failures++;
    return;
  }
  recovery.badReplies = [];
  if (reply.calls.length === 0) recovery.failures = 0;
  if (run.traits.answersIn?.includes(reply.purpose))
    run.interruptions = run.interruptions.filter((turn) => turn.seq > reply.seen);
  run.steps++;
  run.log.push(reply);
  run.open = reply.calls.map((call) => ({ call }));
}

/** After an unknown outcome, a call starts only with a fresh approval, so its start ends the doubt. */
function applyStart(state: RunningState, { callId }: EventOf<"started">): void {
  const open = openCall(state, callId);
  if (!open) return;
  open.started = true;
  state.mayHaveRun.delete(callKey(open.call));
  if (state.run.trust === "doubt") state.run.trust = undefined;
}

function applyResult(state: RunningState, event: EventOf<"result">, seq: number): void {
  const { run } = state;
  const open = openCall(state, event.callId);
  const result = open ? unknownIfStarted(open, event) : event;
  run.log.push(result);
  if (!open) return;
  run.open = run.open.filter((other) => other !== open);
  run.recovery.failures = result.status === "invalid" ? run.recovery.failures + 1 : 0;
  if (result.status === "unknown") {
    run.trust = "doubt";
    state.mayHaveRun.add(callKey(open.call));
  }
  run.spent.toolCalls++;
  state.spent.toolCalls++;
  if (!open.focus) addResult(state, open.call, result, seq);
  gatherResult(state, open.call, result);
  openNextCalls(state, seq);
}

/** Calls made by code are taken up one event at a time, so that each call is followed at once by its result. */
function openNextCalls(state: RunningState, seq: number): void {
  const { run } = state;
  const next = run.open.length === 0 ? run.queued.shift() : undefined;
  if (!next) return;
  run.open = next.calls.map((call) => ({ call, focus: next.focus }));
  if (!next.focus) addInModelsName(state, seq, "", next.asWritten ?? next.calls);
}

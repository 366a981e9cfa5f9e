import type { Usage } from "../messages.ts";
import { spoken } from "./byline.ts";
import type { Entry, EventOf } from "./events.ts";
import type { Fold } from "./fold-cache.ts";
import { applyToRun, resumeRun, startRun } from "./fold-run.ts";
import { addLinks, nothingGathered } from "./gathered.ts";
import type { ModeList } from "./mode-fold.ts";
import { modeOf } from "./mode-fold.ts";
import type { ThreadId } from "./place.ts";
import type { Spent } from "./state.ts";
import { awaitsDecision, isRunning, type ModeState, nothingSpent, openCall, type ThreadState } from "./state.ts";

/** A thread's state is its journal, folded. */
export function threadFold(modes: ModeList): Fold<ThreadState> {
  const inbound = new Set(modes.flatMap((mode) => Object.keys(mode.inbound ?? {})));
  return {
    start: (id) => start(id, modes),
    apply(state, entry) {
      if (!inbound.has(entry.event.type)) apply(state, entry, modes);
      for (const mode of modes) mode.apply?.(state, entry);
    },
  };
}

function start(id: ThreadId, modes: ModeList): ThreadState {
  return {
    id,
    seq: 0,
    joined: false,
    people: new Set(),
    config: {},
    historyLimit: 4000,
    tokenScale: 1,
    spent: nothingSpent(),
    callIds: new Set(),
    files: new Map(),
    ...emptyConversation(),
    ...nothingGathered(),
    ...(Object.assign({}, ...modes.map((mode) => mode.start?.())) as ModeState),
  };
}

/** The parts of the state that `clear` empties, apart from what the thread has gathered. */
function emptyConversation() {
  return {
    transcript: [],
    waiting: [],
    backlog: [],
    unfetched: [],
    groups: [],
    mayHaveRun: new Set<string>(),
    summary: undefined,
    run: undefined,
    paused: undefined,
  } satisfies Partial<ThreadState>;
}

function apply(state: ThreadState, entry: Entry, modes: ModeList): void {
  const { seq, at, event } = entry;
  // Ids stay taken even when the reply came too late, so that an old approval can never match a new call.
  if ("calls" in event) for (const call of event.calls) state.callIds.add(call.id);
  if ("usage" in event && event.usage) {
    addUsage(state.spent, event.usage);
    // A command's model call is its caller's, and no part of whatever run is under way.
    if (state.run && event.type !== "command") addUsage(state.run.spent, event.usage);
  }

  switch (event.type) {
    case "message":
      addMessage(state, event, seq, at, modes);
      return;
    case "changed":
      state.outdated = true;
      return;
    case "command":
      state.place ??= event.place;
      return;
    case "decision":
      applyDecision(state, event);
      return;
    case "posted": {
      const approval = openCall(state, event.callId)?.approval;
      if (approval) approval.postedAt = at;
      return;
    }
    case "stop":
      if (state.run && (event.run ?? state.run.id) === state.run.id) state.run.stoppedBy ??= event.by;
      if (event.run) return;
      for (const pending of state.waiting) pending.request = undefined;
      state.backlog = [];
      return;
    case "resume":
      resumeRun(state, event, seq, at);
      return;
    case "clear":
      Object.assign(state, emptyConversation(), nothingGathered(), { joined: true });
      return;
    case "purged":
      Object.assign(state, start(state.id, modes), { seq: state.seq, joined: true, place: undefined });
      return;
    case "configured":
      state.config = event.config;
      return;
    case "notice":
    case "erased":
      return;
    case "run":
      startRun(state, event, seq, at, modes);
      return;
    default:
      // With no run under way, the event comes late from a run that was cleared, and is dropped.
      if (isRunning(state)) applyToRun(state, event, seq, at, modes);
  }
}

function addMessage(state: ThreadState, event: EventOf<"message">, seq: number, at: number, modes: ModeList): void {
  const { run } = state;
  const ownRun = event.addressed && !modeOf(modes, event.mode).traits.conversational;
  const isSideTalk = !event.addressed && event.outsider !== "quoted";
  const pending = { seq, ...spoken(event, at), isSideTalk, request: event.addressed ? event : undefined };
  state.place = event.place;
  state.joined = true;
  addLinks(state, event.text, "outside");
  if (!event.outsider) state.people.add(event.author.id);
  state.unfetched.push(...(event.attachments ?? []));
  (ownRun ? state.backlog : state.waiting).push(pending);
  if (!run || !event.addressed || ownRun) return;
  if (run.askedAt === undefined) run.interruptions.push(pending);
  run.askedAt = undefined;
  if (run.trust === "all" && event.author.id !== run.owner.id) run.trust = undefined;
}

function applyDecision(state: ThreadState, { callId, verdict, by }: EventOf<"decision">): void {
  const open = openCall(state, callId);
  if (!state.run || !open?.approval || !awaitsDecision(open)) return;
  Object.assign(open.approval, { verdict, by });
  if (verdict === "all") state.run.trust = "all";
  if (verdict === "denied" && state.run.trust === "all") state.run.trust = undefined;
}

function addUsage(total: Spent, { input, output, cost }: Usage): void {
  total.modelCalls++;
  total.input += input;
  total.output += output;
  total.cost += cost ?? 0;
  if (cost === undefined) total.unpriced++;
}

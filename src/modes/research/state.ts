import { type Entry, type Event, type EventOf, is } from "../../core/thread/events.ts";
import type { Person } from "../../core/thread/place.ts";
import type { Run, ThreadState } from "../../core/thread/state.ts";
import { addNote, admit } from "../../core/thread/transcript.ts";
import { nextTime } from "../schedule/recurring.ts";
import type { ResearchEvent, TeamEvent, Watch } from "./events.ts";
import { disputeText, type Finding } from "./findings.ts";

/** `since` is when it was set, or last ran. */
export type Watched = Watch & { number: number; owner: Person; since: number };

export interface ResearchState {
  /** Finding number N is at index N - 1. */
  findings: Finding[];
  /** The position at which each extracted sentence first came up, which tells what is new. */
  firstRead: Map<string, number>;
  /** The position at which the present cycle began. */
  cycleAt: number;
  /** The run has acted on the disputes up to this position. */
  reflectedAt: number;
  watches: Watched[];
}

declare module "../../core/thread/state.ts" {
  interface ModeState {
    research: ResearchState;
  }
}

export function applyToResearch(state: ThreadState, { seq, at, event }: Entry): void {
  const { research, run } = state;
  switch (event.type) {
    case "clear":
      Object.assign(research, { findings: [], firstRead: new Map() });
      return;
    case "watch":
      research.watches = research.watches.filter(
        ({ number }) => event.adds || (event.cancels && number !== event.cancels),
      );
      if (event.watch) research.watches.push({ ...event.watch, number: seq, owner: event.by, since: at });
      return;
    case "vote": {
      if (event.disputed) addNote(state, seq, `[${disputeText(event)}]`);
      const finding = research.findings[event.finding - 1];
      finding?.votes.set(event.by.id, { ...event, seq });
      if (finding && event.disputed) finding.wasDisputed = true;
      return;
    }
    case "run":
    case "cycle":
      research.cycleAt = seq;
      if (run?.id === seq && run.mode === "watch" && run.message === undefined)
        Object.assign(nextWatch(state)?.watch ?? {}, { since: at });
      return;
    case "reply":
      if (run && event.purpose === "reflect") research.reflectedAt = event.seen;
      return;
    case "agenda":
      research.reflectedAt = event.seen;
      if (run && event.acknowledged) acknowledge(state, run, event.acknowledged);
      return;
    case "result":
      for (const { text } of (run && event.extracts?.flatMap(({ sentences }) => sentences)) ?? [])
        if (!research.firstRead.has(text)) research.firstRead.set(text, seq);
      return;
    case "finding":
      if (run) addFinding(research.findings, event, seq, run.id);
      return;
    case "concluded":
      return;
    default:
      event satisfies Exclude<Event, ResearchEvent | TeamEvent>;
  }
}

/** The watch that is due first. */
export function nextWatch({ research }: ThreadState): { watch: Watched; at: number } | undefined {
  const due = research.watches.flatMap((watch) => {
    const at = nextTime(watch, watch.since);
    return at ? { watch, at } : [];
  });
  return due.sort((a, b) => a.at - b.at)[0];
}

function acknowledge(state: ThreadState, run: Run, through: number): void {
  run.interruptions = run.interruptions.filter(({ seq }) => seq > through);
  admit(state, through);
}

function addFinding(findings: Finding[], event: EventOf<"finding">, seq: number, run: number): void {
  const { number, claim, question, source, quote, contradicts, supersedes } = event;
  findings[number - 1] ??= { number, seq, claim, question, evidence: [], contradicts, votes: new Map() };
  const { evidence = [] } = findings[number - 1] ?? {};
  if (!evidence.some((one) => one.source === source && one.quote === quote)) evidence.push({ source, quote });
  const earlier = findings[(supersedes ?? contradicts ?? 0) - 1];
  // A source that contradicts what an earlier run found in it has changed since.
  const changed = earlier && earlier.seq < run && earlier.evidence.every((one) => one.source === source);
  if (earlier && (supersedes || changed)) earlier.supersededBy = number;
}

/** The note that ended the latest research cycle among these events. */
export function latestNote(events: Event[]): string | undefined {
  const notes = events.filter(is("reply")).filter(({ purpose }) => purpose === "note" || purpose === "execute");
  return notes.findLast(({ calls, problem }) => calls.length === 0 && !problem)?.text;
}

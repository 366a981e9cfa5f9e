import { type Entry, type Event, is } from "../../core/events.ts";
import type { Person } from "../../core/place.ts";
import type { ThreadState } from "../../core/state.ts";
import { addNote } from "../../core/transcript.ts";
import type { Watch } from "./events.ts";
import { disputeText, type Finding } from "./findings.ts";

export interface ResearchState {
  /** Number N is at N - 1. */
  findings: Finding[];
  /** The position at which the present cycle began, or was resumed. */
  cycleAt: number;
  /** Disputes up to this position have been taken up. */
  reflectedAt: number;
  /** `since` is when it was set, or last ran. */
  watch?: Watch & { owner: Person; since: number };
}

declare module "../../core/state.ts" {
  interface ModeState {
    research: ResearchState;
  }
}

export function applyToResearch(state: ThreadState, { seq, at, event }: Entry): void {
  const { research, run } = state;
  switch (event.type) {
    case "clear":
      research.findings = [];
      return;
    case "watch":
      research.watch = event.watch && { ...event.watch, owner: event.by, since: at };
      return;
    case "vote":
      if (event.disputed) addNote(state, seq, `[${disputeText(event)}]`);
      research.findings[event.finding - 1]?.votes.set(event.by.id, { ...event, seq });
      return;
    case "run":
    case "cycle":
    case "resume":
      research.cycleAt = seq;
      if (research.watch && run?.id === seq && run.mode === "watch") research.watch.since = at;
      return;
    case "reply":
      if (run && event.purpose === "reflect") research.reflectedAt = event.seen;
      return;
    case "finding": {
      if (!run) return;
      const { number, claim, source, quote, contradicts } = event;
      research.findings[number - 1] ??= { number, seq, claim, evidence: [], contradicts, votes: new Map() };
      research.findings[number - 1]?.evidence.push({ source, quote });
    }
  }
}

/** The note that ended the latest research cycle among these events. */
export function latestNote(events: Event[]): string | undefined {
  const notes = events.filter(is("reply")).filter(({ purpose }) => purpose === "note" || purpose === "execute");
  return notes.findLast(({ calls, problem }) => calls.length === 0 && !problem)?.text;
}

import type { Panel } from "../../core/ports/mode.ts";
import type { Entry } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import type { View } from "../views.ts";

/** One thing to show in a thread. It may change later, as when a step's result arrives. */
export interface Item {
  key: string;
  view: View;
  at: number;
  /** The position of the last event that changed it. */
  changed: number;
  /** For a step: the id of its group, and its number there. */
  step?: { group: number; number: number; cycle?: number };
}

/** What a thread's journal looks like to people. */
export interface Timeline {
  seq: number;
  state: ThreadState;
  title: string;
  /** The latest message that was addressed to the bot, and who wrote it. */
  request?: { id: string; person: string };
  /** In order of appearance. Delivery removes those that it is done with. */
  items: Map<string, Item>;
  /** Drafts that began before this position are over. */
  draftsFrom: number;
  clearedAt: number;
  /** The steps of the current run, or of its current cycle. Only steps of one group may share a reply. */
  group: { id: number; cycle?: number; steps: number };
  /** The mode's part of the latest long run's status. */
  statusPanel?: Panel;
  /** What this run has said about the prompt's upkeep, and its cycles' thoughts. Once is enough. */
  announced: Set<string>;
}

export function put(timeline: Timeline, { seq, at }: Entry, key: string, view: View, step?: Item["step"]): void {
  timeline.items.set(key, { key, view, at, changed: seq, step });
}

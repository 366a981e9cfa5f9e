import type { Entry, InboundEvent, ModeEvent } from "../thread/events.ts";
import type { ModeFold, ModeList } from "../thread/mode-fold.ts";
import type { Person } from "../thread/place.ts";
import type { Run, RunningState, ThreadState } from "../thread/state.ts";
import type { Rules } from "./services.ts";
import type { Step } from "./step.ts";
import type { Records } from "./store.ts";
import type { Tool } from "./tool.ts";

/** A reply that a mode adds to the thread. Showing the same name and id again edits it. */
export interface Panel {
  name: string;
  /** The position of the event that began it. */
  id: number;
  markdown: string;
  /** It may be shown again while the run with this id can go on, or until the thread is cleared. Otherwise it is final. */
  lasts?: number | "thread";
  /** It takes 👍 and 👎, which reach `vote` with its id. */
  votable?: boolean;
  /** For a terminal, which cannot edit: the text is printed once for each version. */
  printed?: { version: string; text: string };
}

/** A way of working. Apart from its tools, every member is pure: it has no I/O, clock or loop. */
export interface Mode extends ModeFold {
  /** For the system prompt of a capable model: how people ask for this mode, and how its work is done well. */
  brief?: string;
  /** The run's next step. It is asked only when the run has no open call. */
  next(state: RunningState, rules: Rules): Step;
  /** The tools that it adds. Every mode's runs may call them. */
  tools?(records: Records): Tool[];
  /** What to show when the run pauses. It takes no model call. */
  soFar?(state: RunningState): string;

  /** The panels that an event adds or changes. `run` is the one that it fell in, which it may have ended. */
  show?(state: ThreadState, entry: Entry, run: Run | undefined): Panel[];
  /** The event, if any, that a vote on one of its panels comes to. */
  vote?(state: ThreadState, panel: number, by: Person, against: boolean): InboundEvent | undefined;
  /** One of its own events as plain text, if that belongs in an exported thread. */
  describe?(event: ModeEvent): string | undefined;
}

export type Modes = ModeList<Mode>;

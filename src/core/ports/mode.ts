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
  /** How long it can be edited: until the thread is cleared, or as part of this run's status. By default, never. */
  lasts?: number | "thread";
  /** People may react with 👍 or 👎, and the mode's `vote` is then called with this panel's id. */
  votable?: boolean;
  /** The one person to notify. */
  mention?: Person;
  /** Where a reply cannot be edited, this text is printed in its place, once for each version. */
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

  /** The panels that an event adds or changes. `run` is the run that was under way when the event came. */
  show?(state: ThreadState, entry: Entry, run: Run | undefined): Panel[];
  /** Where its run stands, in a few words, such as "step 2 of 5". */
  whereIs?(state: ThreadState, run: Run): string;
  /** The events to journal when someone votes on one of its panels. Gives nothing if the panel is gone. */
  vote?(
    state: ThreadState,
    panel: number,
    vote: { by: Person; disputed: boolean; reason?: string },
  ): InboundEvent[] | undefined;
  /** One of its own events as plain text, if that belongs in an exported thread. */
  describe?(event: ModeEvent): string | undefined;
}

export type Modes = ModeList<Mode>;

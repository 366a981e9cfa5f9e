import type { Budget, Entry, InboundEvent } from "../thread/events.ts";
import type { Person } from "../thread/place.ts";
import type { ModeState, Run, RunningState, ThreadState } from "../thread/state.ts";
import type { Rules } from "./services.ts";
import type { Step } from "./step.ts";

/** What the rest of the product may know about a mode's runs. */
export interface Traits {
  /** Its requests join the run under way. Those of any other mode wait for a run of their own. */
  conversational?: boolean;
  /** The parts of the budget that bind it, beside dollars and tokens. Spending them is a normal way for it to end. */
  budget?: (keyof Budget)[];
  /** Its later steps use the whole output of earlier ones, so that is journalled. */
  keepsOutput?: boolean;
  /** The purposes of the replies that are shown as thoughts even with no call beside them. */
  thinksIn?: string[];
  /** The purposes of the replies that answer whatever people have asked in the middle of the run. */
  answersIn?: string[];
}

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

/** A way of working. Every member is pure: no I/O, clock or loop. */
export interface Mode {
  /** What requests call it. Further names are styles, which it tells apart by `run.mode`. */
  names: [string, ...string[]];
  traits: Traits;
  /** For the system prompt of a capable model: how people ask for this mode, and how its work is done well. */
  brief?: string;
  /** The run's next step. It is asked only when the run has no open call. */
  next(state: RunningState, rules: Rules): Step;
  /** What to show when the run pauses. It takes no model call. */
  soFar?(state: RunningState): string;

  /** Its part of a new thread's state, and how an event changes that. The core has applied the event already. */
  start?(): Partial<ModeState>;
  apply?(state: ThreadState, entry: Entry): void;
  /** Those of its own events that come from people, and so are no part of a run. */
  inbound?: InboundEvent["type"][];
  /** The next run that it starts with no request. */
  scheduled?(state: ThreadState): { at: number; mode: string; owner: Person; task: string } | undefined;
  /** What must stay in the prompt, within this many tokens, when the history gives way to a summary. */
  pinned?(state: ThreadState, tokens: number): string | undefined;

  /** The panels that an event adds or changes. `run` is the one that it fell in, which it may have ended. */
  show?(state: ThreadState, entry: Entry, run: Run | undefined): Panel[];
  /** The event, if any, that a vote on one of its panels comes to. */
  vote?(state: ThreadState, panel: number, by: Person, against: boolean): InboundEvent | undefined;
}

/** The first is the default. */
export type Modes = readonly [Mode, ...Mode[]];

export function modeOf(modes: Modes, name: string | undefined): Mode {
  return modes.find(({ names }) => names.some((one) => one === name)) ?? modes[0];
}

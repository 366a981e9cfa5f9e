// The part of a mode that folding a journal needs. The rest of the `Mode` port is in ports/mode.ts.
import type { Budget, Entry, InboundEvent, Purpose } from "./events.ts";
import type { Person, Place } from "./place.ts";
import type { ModeState, ThreadState } from "./state.ts";

/** What the rest of the product may know about a mode's runs. */
export interface Traits {
  /** Its requests join the run under way. Those of any other mode wait for a run of their own. */
  conversational?: boolean;
  /** The parts of the budget that bind it, beside dollars and tokens. Spending them is a normal way for it to end. */
  budget?: (keyof Budget)[];
  /** Its later steps use the whole output of earlier ones, so that is journalled. */
  keepsOutput?: boolean;
  /** The purposes of the replies that are shown as thoughts even with no call beside them. */
  thinksIn?: Purpose[];
  /** The purposes of the replies that answer whatever people have asked in the middle of the run. */
  answersIn?: Purpose[];
}

interface ScheduledRun {
  at: number;
  mode: string;
  owner: Person;
  task: string;
  /** The event that ends its schedule. */
  cancel(place: Place): InboundEvent;
}

export interface ModeFold {
  /** What requests call it. Further names are styles, which it tells apart by `run.mode`. */
  names: [string, ...string[]];
  traits: Traits;
  /** Its part of a new thread's state. */
  start?(): Partial<ModeState>;
  /** Changes that part for an event, which the core has already applied to the rest of the state. */
  apply?(state: ThreadState, entry: Entry): void;
  /** Those of its own events that come from people, and so are no part of a run. */
  inbound?: { [Type in InboundEvent["type"]]?: true };
  /** The next run that it starts with no request. */
  scheduled?(state: ThreadState): ScheduledRun | undefined;
  /** What must stay in the prompt, within this many tokens, when the history gives way to a summary. */
  pinned?(state: ThreadState, tokens: number): string | undefined;
}

/** The first is the default. */
export type ModeList<Mode = ModeFold> = readonly [Mode, ...Mode[]];

export function modeOf<Mode extends ModeFold>(modes: ModeList<Mode>, name: string | undefined): Mode {
  return modes.find(({ names }) => names.some((one) => one === name)) ?? modes[0];
}

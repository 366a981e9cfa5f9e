// The part of a mode that folding a journal needs. The rest of the `Mode` port is in ports/mode.ts.
import type { Budget, Entry, InboundEvent, Purpose } from "./events.ts";
import type { Person, Place } from "./place.ts";
import type { ModeState, ThreadState } from "./state.ts";

/** What the rest of the product may know about a mode's runs. */
export interface Traits {
  /** A request in this mode joins the run that is under way. A request in any other mode waits for a run of its own. */
  conversational?: boolean;
  /** The parts of the budget that limit its runs, beside dollars and tokens. Using them up is not a failure. */
  budget?: (keyof Budget)[];
  /** Its later steps use the whole output of earlier ones, so each output is journalled in full. */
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
}

/** Something that a person has set for later, such as a watch. */
export interface Schedule {
  kind: string;
  text: string;
  owner: Person;
  /** When it comes, in words, and the next time that it does. */
  when: string;
  next: number;
  cancel(place: Place, by: Person): InboundEvent;
}

export interface ModeFold {
  /** The names by which people ask for it. Any after the first are variants, which it tells apart by `run.mode`. */
  names: [string, ...string[]];
  /** The name that its scheduled runs go by. People cannot ask for a run under that name. */
  scheduledName?: string;
  traits: Traits;
  /** Its part of a new thread's state. */
  start?(): Partial<ModeState>;
  /** Changes that part for an event, which the core has already applied to the rest of the state. */
  apply?(state: ThreadState, entry: Entry): void;
  /** The types of its own events that come from people. They are applied whether or not a run is under way. */
  inbound?: { [Type in InboundEvent["type"]]?: true };
  /** The next run that it will start on a schedule, without anyone asking. */
  scheduled?(state: ThreadState): ScheduledRun | undefined;
  /** The next event that it will record at a set time, even in the middle of a run. */
  alarm?(state: ThreadState): { at: number; event: InboundEvent } | undefined;
  schedules?(state: ThreadState): Schedule[];
  /** The text, of at most this many tokens, that must stay in the prompt when the history is summarised. */
  pinned?(state: ThreadState, tokens: number): string | undefined;
}

/** The first mode in the list is the default. */
export type ModeList<Mode = ModeFold> = readonly [Mode, ...Mode[]];

export function modeOf<Mode extends ModeFold>(modes: ModeList<Mode>, name: string | undefined): Mode {
  return modes.find(({ names, scheduledName }) => name && [...names, scheduledName].includes(name)) ?? modes[0];
}

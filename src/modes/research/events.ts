import type { Person, Place } from "../../core/thread/place.ts";
import type { Quote } from "../../documents/support.ts";

export const RESEARCH_STYLES = ["auto", "guided", "free"] as const;

export interface Watch {
  goal: string;
  cron: string;
  timezone: string;
}

/** One thing that guided research sets out to learn. */
export interface Question {
  text: string;
  /** Its place in the table of a comparison. */
  cell?: { subject: string; aspect: string };
  status: "open" | "answered" | "unanswered";
  /** The cycle that is working on it. `tries` counts the cycles that have done so before. */
  cycle?: number;
  tries: number;
  /** What to search for next, when that is not the question itself. */
  missing?: string;
  /** While it has no answer, the sentences that come closest. */
  quotes: Quote[];
  /** While it is open, what its earlier tries showed the model. */
  shown?: Quote[];
  /** The answer, and the finding that holds it. */
  answer?: string;
  finding?: number;
  /** The finding that it checks again, and why. */
  dispute?: { finding: number; reason?: string };
}

export interface Agenda {
  type: "agenda";
  questions: Question[];
  /** What people have asked for since the goal was set. */
  steering: string[];
  /** Messages and disputes up to this position have been taken into account. */
  seen: number;
  /** The requests up to this position only changed the questions, and code has already replied to them. */
  acknowledged?: number;
}

export type ResearchEvent =
  /** If a finding already has this number, the event adds evidence to it. `question` is the question that it answers. */
  | ({
      type: "finding";
      number: number;
      claim: string;
      question?: string;
      contradicts?: number;
      supersedes?: number;
    } & Quote)
  /** All the questions of a guided run, as they now stand. */
  | Agenda
  /** The model has called `stop`. */
  | { type: "concluded" };

export type TeamEvent =
  | { type: "vote"; finding: number; disputed: boolean; reason?: string; by: Person }
  /**
   * `adds` a watch, whose number is this event's position, or `cancels` the one with that number. With neither, as in
   * format 1, it replaces or cancels the thread's only one.
   */
  | { type: "watch"; watch?: Watch; adds?: boolean; cancels?: number; place: Place; by: Person };

declare module "../../core/thread/events.ts" {
  interface InboundEvents {
    research: TeamEvent;
  }
  interface DriverEvents {
    research: ResearchEvent;
  }
  interface Purposes {
    research: "aside";
    free: "reflect" | "execute" | "note" | "extract";
    guided: "agenda" | "read" | "missing" | "opening";
  }
  interface ThreadConfig {
    research?: (typeof RESEARCH_STYLES)[number];
  }
}

import type { Person, Place } from "../../core/place.ts";

export interface Watch {
  goal: string;
  cron: string;
  timezone: string;
}

declare module "../../core/events.ts" {
  interface InboundEvents {
    research:
      | { type: "vote"; finding: number; disputed: boolean; reason?: string; by: Person }
      /** Replaces the thread's watch, or cancels it. */
      | { type: "watch"; watch?: Watch; place: Place; by: Person };
  }

  interface DriverEvents {
    research: /** With a number that is taken, this is further evidence for that finding. */
      | { type: "finding"; number: number; claim: string; source: number; quote: string; contradicts?: number }
      /** The model has called `stop`. */
      | { type: "concluded" };
  }
}

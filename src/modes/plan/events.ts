export interface PlanStep {
  id: string;
  tool: string;
  arguments: Record<string, unknown>;
  description: string;
  status: "waiting" | "running" | "done" | "replanning" | "replaced" | "failed" | "refused" | "skipped";
  /** The id of the original step that this one stands in for, and which try at that step it belongs to. */
  replaces?: { id: string; attempt: number };
  /** The call whose result settled it. */
  callId?: string;
}

declare module "../../core/thread/events.ts" {
  interface Purposes {
    plan: "plan" | "replan" | "analysis";
  }
  interface DriverEvents {
    /** The whole plan, as it now stands. */
    plan: { type: "plan"; steps: PlanStep[] };
  }
}

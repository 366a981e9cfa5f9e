import type { Panel } from "../../core/ports/mode.ts";
import { type Entry, is } from "../../core/thread/events.ts";
import type { Run, ThreadState } from "../../core/thread/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { PlanStep } from "./steps.ts";

const ICONS: Record<PlanStep["status"], string> = {
  waiting: "⬜",
  running: "⏳",
  done: "✅",
  replanning: "⚠️",
  replaced: "🔁",
  failed: "⚠️",
  refused: "❌",
  skipped: "⏭️",
};

/** The plan is one reply, which is edited as its steps are done. */
export function showChecklist(_state: ThreadState, { event }: Entry, run: Run | undefined): Panel[] {
  if (run && event.type === "plan" && event.steps.length > 0) return [checklist(run, event.steps)];
  if (!run || (event.type !== "finished" && event.type !== "clear")) return [];
  // The checklist must not show a step as running once the run has ended.
  const steps = run.log.findLast(is("plan"))?.steps ?? [];
  const halted = steps.map((step): PlanStep => (step.status === "running" ? { ...step, status: "waiting" } : step));
  return steps.some(({ status }) => status === "running") ? [checklist(run, halted)] : [];
}

function checklist({ id }: Run, steps: PlanStep[]): Panel {
  const lines = steps.map(lineOf);
  const busy = steps.some(({ status }) => /waiting|running|replanning/.test(status));
  return {
    name: "plan",
    id,
    lasts: id,
    markdown: ["📋 **Plan**", ...lines.map(escapeMarkdown)].join("\n"),
    printed: { version: `${steps.length}:${busy}`, text: ["📋 Plan", ...lines].join("\n") },
  };
}

function lineOf({ status, description, tool }: PlanStep): string {
  const remark = ["replaced", "failed", "refused", "skipped"].includes(status) ? `, ${status}` : "";
  return `${ICONS[status]} ${description} (${tool}${remark})`;
}

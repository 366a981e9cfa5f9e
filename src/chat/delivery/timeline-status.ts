// A long run's one line, which says where it is, what it has spent and what is left. Its plan or questions stand above it.
import type { Panel } from "../../core/ports/mode.ts";
import { amount, budgetLeft } from "../../core/thread/budget.ts";
import type { Entry, Outcome } from "../../core/thread/events.ts";
import { modeOf } from "../../core/thread/mode-fold.ts";
import { awaitsReply, type Run } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import { put, type Timeline } from "./timeline.ts";

/** Between the events that move a run on, its figures are brought up to date this often. Platforms limit edits. */
const EVERY_MS = 30_000;
const MOVES_ON = ["run", "resume", "cycle", "finished", "clear"];
const ENDINGS: Record<Outcome, string> = {
  answered: "✅ Done",
  limit: "✅ Done",
  paused: "⏸️ Paused",
  stopped: "⏹️ Stopped",
  failed: "⚠️ Failed",
};

/** `run` is the one under way, or the one that this event ended. `panel` is its mode's part, if the event changed that. */
export function showStatus(timeline: Timeline, entry: Entry, run: Run, panel?: Panel): void {
  const { event, at } = entry;
  const { state, items } = timeline;
  const where = modeOf(modes, run.mode).whereIs?.(state, run);
  const key = `status:${run.id}`;
  const due =
    panel || MOVES_ON.includes(event.type) || (event.type === "result" && at - (items.get(key)?.at ?? 0) >= EVERY_MS);
  if (!due || (!panel && (where === undefined || run.message === undefined))) return;
  const part = panel ?? (timeline.statusPanel?.lasts === run.id ? timeline.statusPanel : undefined);
  timeline.statusPanel = part;

  const { input, output, cost, ms } = run.spent;
  const spent = [
    `${(input + output).toLocaleString("en")} tokens`,
    cost > 0 && amount("dollars", cost),
    ms >= 60_000 && `${Math.round(ms / 60_000)} min`,
  ];
  const going = state.run?.id === run.id;
  // A local model costs nothing, so what is left of the dollars says nothing.
  const left =
    going && budgetLeft(run, [...(run.traits.budget ?? []), ...(cost > 0 ? (["dollars"] as const) : []), "tokens"]);
  const phase = going ? "⏳ Working" : event.type === "finished" ? ENDINGS[event.outcome] : ENDINGS.stopped;
  const line = [
    `${phase}${where ? `: ${where}` : ""}`,
    `spent ${spent.filter(Boolean).join(", ")}`,
    left && `left: ${left}`,
  ];
  const markdown = [part?.markdown, line.filter(Boolean).join(" · ")].filter(Boolean).join("\n");
  put(timeline, entry, key, {
    kind: "panel",
    name: "status",
    ...part,
    id: run.id,
    lasts: run.id,
    markdown,
    stops: going ? run.id : undefined,
  });
}

/** Takes away the buttons that no longer do anything. */
export function retireButtons({ items, state }: Timeline, { seq }: Entry): void {
  for (const item of items.values()) {
    const { view } = item;
    if (view.kind === "steps" && view.stops && view.stops !== state.run?.id) view.stops = undefined;
    else if (view.kind === "notice" && view.resumes && view.resumes !== state.paused?.run.id) view.resumes = undefined;
    else if (view.kind === "message" && view.offers && !awaitsReply(state)) view.offers = undefined;
    else continue;
    item.changed = seq;
  }
}

import { type Entry, type Event, type EventOf, is } from "../../core/thread/events.ts";
import { threadFold } from "../../core/thread/fold.ts";
import type { Fold } from "../../core/thread/fold-cache.ts";
import type { Run } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import type { View } from "../views.ts";
import { type Board, put } from "./timeline.ts";
import { showResult, showSteps } from "./timeline-steps.ts";

const threads = threadFold(modes);

/** Turns a journal into the items that its thread shows. */
export const boardFold: Fold<Board> = {
  start: (thread) => ({
    seq: 0,
    state: threads.start(thread),
    title: "",
    items: new Map(),
    draftsFrom: 0,
    clearedAt: 0,
    announced: new Set(),
    stretch: { id: 0, steps: 0 },
  }),
  apply(board, entry) {
    const { run } = board.state;
    if (run) showSteps(board, run, entry);
    const view = threadView(board, entry) ?? (run && runView(board, run, entry));
    if (view) put(board, entry, `${view.kind}:${entry.seq}`, view);
    threads.apply(board.state, entry);
    // People never see the prompt, so this copy of the state need not keep it.
    board.state.transcript.length = 0;
    keepTrack(board, entry);
    for (const panel of modes.flatMap((mode) => mode.show?.(board.state, entry, run) ?? []))
      put(board, entry, `${panel.name}:${panel.id}`, { kind: "panel", ...panel });
  },
};

function notice(text: string): View {
  return { kind: "notice", text };
}

function threadView(board: Board, entry: Entry): View | undefined {
  const { event } = entry;
  switch (event.type) {
    case "notice":
      return notice(event.text);
    case "resume":
      return board.state.paused && !board.state.run ? notice(`▶️ ${event.by.name} resumed the work.`) : undefined;
    case "clear":
      for (const { call } of board.state.run?.open ?? []) {
        showResult(board, entry, {
          type: "result",
          callId: call.id,
          status: "stopped",
          text: "The thread was cleared.",
        });
      }
      return notice(`🧹 ${event.by.name} cleared this thread. I have forgotten everything above.`);
    default:
      return undefined;
  }
}

function runView(board: Board, run: Run, { event }: Entry): View | undefined {
  switch (event.type) {
    case "answer":
      return { kind: "answer", text: event.text, files: event.files };
    case "files":
      return { kind: "notice", text: `🖼️ ${event.files.map(({ path }) => path).join(", ")}`, files: event.files };
    case "said":
      return { kind: "message", text: event.text, asks: event.asks ? run.owner : undefined };
    case "unanswered":
      return notice("⌛ Nobody replied, so I am going on with my best assumption.");
    case "attached":
      return event.problem ? notice(`📎 ${event.problem}`) : undefined;
    case "finished":
      return ending(run, event);
    default: {
      const routine = event.type === "compaction" && !event.dropped;
      const text = upkeepNotice(event);
      if (!text || board.announced.has(text) || (routine && run.message === undefined)) return undefined;
      board.announced.add(text);
      return notice(text);
    }
  }
}

/** Nothing leaves the model's view, and no other model takes over, without the thread being told. */
export function upkeepNotice(event: Event): string | undefined {
  if (event.type === "fallback") return `🔁 ${event.model} takes over for this run. ${event.reason}`;
  if (event.type === "clipped")
    return "✂️ One message is too long for the model to see at once. It sees both ends, and can read the rest in parts.";
  if (event.type !== "compaction") return undefined;
  if (event.dropped)
    return `⚠️ I could not summarise the oldest messages, so I dropped them from the model's context. ${event.dropped}`;
  return "🗜️ I summarised the oldest messages to make room, and will again when I need to.";
}

function ending({ id, traits }: Run, { outcome, reason }: EventOf<"finished">): View | undefined {
  if (!reason) return undefined;
  if (outcome === "paused") return { kind: "notice", text: `⏸️ ${reason}`, loud: true, resumes: id };
  const text = `${outcome === "stopped" ? "⏹️" : "⚠️"} ${reason}`;
  return { kind: "notice", text, loud: outcome !== "stopped", resumes: traits.conversational ? undefined : id };
}

function keepTrack(board: Board, entry: Entry): void {
  const { event, seq } = entry;
  const { run } = board.state;
  if (event.type === "run") board.announced.clear();
  if (event.type === "clear") board.clearedAt = seq;
  if (event.type === "purged") Object.assign(board, { title: "", items: new Map() });
  if (event.type === "message" && event.addressed) board.title ||= event.text;
  if (event.type === "reply" || event.type === "finished" || event.type === "clear") board.draftsFrom = seq;
  if (run && (event.type === "run" || event.type === "cycle" || event.type === "resume")) {
    board.stretch = { id: seq, cycle: run.log.findLast(is("cycle"))?.number, steps: 0 };
  }
}

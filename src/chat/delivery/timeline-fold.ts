import type { ModeEvent, ThreadEvent } from "../../core/thread/events.ts";
import { type Entry, type Event, type EventOf, is } from "../../core/thread/events.ts";
import { threadFold } from "../../core/thread/fold.ts";
import type { Fold } from "../../core/thread/fold-cache.ts";
import type { Run } from "../../core/thread/state.ts";
import { modes } from "../../modes/index.ts";
import type { View } from "../views.ts";
import { shorten } from "./render.ts";
import { put, type Timeline } from "./timeline.ts";
import { retireButtons, showStatus } from "./timeline-status.ts";
import { showResult, showSteps } from "./timeline-steps.ts";

const TRANSCRIPT_CHARS = 3000;
const ENDS_A_CHOICE = ["finished", "clear", "resume", "run", "message", "unanswered"];
const threads = threadFold(modes);

/** Turns a journal into the items that its thread shows. */
export const timelineFold: Fold<Timeline> = {
  start: (thread) => ({
    seq: 0,
    state: threads.start(thread),
    title: "",
    items: new Map(),
    draftsFrom: 0,
    clearedAt: 0,
    announced: new Set(),
    group: { id: 0, steps: 0 },
  }),
  apply(timeline, entry) {
    const { run } = timeline.state;
    if (run) showSteps(timeline, run, entry);
    const view = threadView(timeline, entry);
    threads.apply(timeline.state, entry);
    // People never see the prompt, so this copy of the state need not keep it.
    timeline.state.transcript.length = 0;
    keepTrack(timeline, entry);
    const latest = timeline.state.run ?? run;
    const panels = modes.flatMap((mode) => mode.show?.(timeline.state, entry, run) ?? []);
    const ofRun = panels.find(({ lasts }) => latest && lasts === latest.id);
    if (latest) showStatus(timeline, entry, latest, ofRun);
    for (const panel of panels)
      if (panel !== ofRun) put(timeline, entry, `${panel.name}:${panel.id}`, { kind: "panel", ...panel });
    // An answer comes after the findings that it rests on, so that the thread ends with it.
    if (view) put(timeline, entry, `${view.kind}:${entry.seq}`, view);
    if (ENDS_A_CHOICE.includes(entry.event.type)) retireButtons(timeline, entry);
  },
};

function notice(text: string): View {
  return { kind: "notice", text };
}

function threadView(timeline: Timeline, entry: Entry): View | undefined {
  const { event } = entry;
  switch (event.type) {
    case "notice":
      return { kind: "notice", text: event.text, mention: event.mention };
    case "resume":
      return timeline.state.paused && !timeline.state.run ? notice(`▶️ ${event.by.name} resumed the work.`) : undefined;
    case "clear":
      for (const { call } of timeline.state.run?.open ?? []) {
        showResult(timeline, entry, {
          type: "result",
          callId: call.id,
          status: "stopped",
          text: "The thread was cleared.",
        });
      }
      return notice(`🧹 ${event.by.name} cleared this thread. I have forgotten everything above.`);
    case "message":
    case "changed":
    case "command":
    case "decision":
    case "posted":
    case "stop":
    case "purged":
    case "configured":
      return undefined;
    default:
      return timeline.state.run && runView(timeline, timeline.state.run, event, entry.at);
  }
}

function runView(timeline: Timeline, run: Run, event: Exclude<Event, ThreadEvent>, at: number): View | undefined {
  switch (event.type) {
    case "answer": {
      const report = run.traits.conversational ? undefined : { request: run.task, at };
      return { kind: "answer", text: event.text, files: event.files, report };
    }
    case "files": {
      const paths = event.files.map(({ path }) => path).join(", ");
      return { kind: "notice", text: `${paths.endsWith(".png") ? "🖼️" : "📄"} ${paths}`, files: event.files };
    }
    case "said":
      return {
        kind: "message",
        text: event.text,
        asks: event.asks ? run.owner : undefined,
        offers: event.offers ? { reply: event.offers, run: run.id } : undefined,
      };
    case "unanswered":
      return notice("⌛ Nobody replied, so I am going on with my best assumption.");
    case "attached":
      if (event.transcript) return notice(`🎙️ “${shorten(event.transcript, TRANSCRIPT_CHARS)}”`);
      return event.problem ? notice(`📎 ${event.problem}`) : undefined;
    case "finished":
      return ending(run, event);
    case "fallback":
    case "clipped":
    case "compaction": {
      const routine = event.type === "compaction" && !event.dropped;
      const text = upkeepNotice(event);
      if (timeline.announced.has(text) || (routine && run.message === undefined)) return undefined;
      timeline.announced.add(text);
      return notice(text);
    }
    // The first five are shown as steps.
    case "reply":
    case "calls":
    case "approval":
    case "result":
    case "progress":
    case "erased":
    case "run":
    case "started":
    case "cycle":
    case "restarted":
    case "review":
    case "overflow":
    case "offered":
    case "note":
    case "source":
      return undefined;
    default:
      event satisfies ModeEvent;
      return undefined;
  }
}

/** Nothing leaves the model's view, and no other model takes over, without the thread being told. */
export function upkeepNotice(event: EventOf<"fallback" | "clipped" | "compaction">): string {
  if (event.type === "fallback") return `🔁 ${event.model} takes over for this run. ${event.reason}`;
  if (event.type === "clipped")
    return "✂️ One message is too long for the model to see at once. It sees both ends, and can read the rest in parts.";
  if (event.skipped)
    return "🗜️ Much was said here, so I passed over the older talk among you. Ask me to read this thread if it matters.";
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

function keepTrack(timeline: Timeline, entry: Entry): void {
  const { event, seq } = entry;
  const { run } = timeline.state;
  if (event.type === "run") timeline.announced.clear();
  if (event.type === "clear") timeline.clearedAt = seq;
  if (event.type === "purged") Object.assign(timeline, { title: "", request: undefined, items: new Map() });
  if (event.type === "message" && event.addressed) {
    timeline.title ||= event.text;
    timeline.request = { id: event.id, person: event.author.id };
  }
  if (event.type === "reply" || event.type === "finished" || event.type === "clear") timeline.draftsFrom = seq;
  if (run && (event.type === "run" || event.type === "cycle" || event.type === "resume")) {
    timeline.group = { id: seq, cycle: run.log.findLast(is("cycle"))?.number, steps: 0 };
  }
}

import {
  type ApprovalRequest,
  type Entry,
  type Event,
  is,
  type ModeEvent,
  type Outcome,
  type ResultStatus,
} from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { awaitsDecision, awaitsReply, isBusy } from "../../core/thread/state.ts";
import { upkeepNotice } from "../delivery/timeline-fold.ts";
import type { ChatServices } from "../intake/services.ts";

/** What a run does, for programs. */
export type AgentEvent =
  | { type: "thought"; text: string }
  | { type: "tool_start"; callId: string; tool: string; args: Record<string, unknown> }
  | { type: "tool_end"; callId: string; status: ResultStatus; text: string }
  | ({ type: "approval"; callId: string } & ApprovalRequest)
  /** From the model, in the middle of a run. After a `question`, it waits for a reply. */
  | { type: "message"; text: string }
  | { type: "question"; text: string }
  /** `files` are new or changed, as paths in the thread's workspace. */
  | { type: "answer"; text: string; files: string[] }
  | { type: "notice"; text: string }
  | { type: "error"; outcome: Outcome; message: string };

/** Yields what happens after a position, until the thread has nothing left to do. */
export async function* follow(
  { journal, threads }: ChatServices,
  thread: ThreadId,
  after: number,
): AsyncGenerator<AgentEvent> {
  let wake = (): void => {};
  const written: Entry[] = [];
  const unsubscribe = journal.subscribe((hint) => {
    if (hint.type !== "appended" || hint.thread !== thread) return;
    written.push(...(hint.entries ?? []));
    wake();
  });
  try {
    // A request from before a restart still needs its answer.
    const state = await threads.current(thread);
    const pending = state.run?.open.find(awaitsDecision)?.approval;
    const question = awaitsReply(state) && state.seq === after && state.run?.log.findLast(is("said"));
    if (question) yield* agentEvents(question);
    let seen = Math.min(after, pending ? pending.seq - 1 : after);
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const fresh = written.splice(0).filter(({ seq }) => seq > seen);
      const isWhole = fresh.length > 0 && fresh.every(({ seq }, at) => seq === seen + 1 + at);
      const entries = isWhole ? fresh : await journal.read(thread, seen);
      if (entries.length > 0) await threads.advance(thread, state, entries);
      for (const { seq, event } of entries) {
        seen = seq;
        yield* agentEvents(event);
      }
      // The driver shares this state, and may have moved it on meanwhile.
      if (state.seq > seen) continue;
      if (!isBusy(state)) return;
      await changed;
    }
  } finally {
    unsubscribe();
  }
}

function agentEvents(event: Event): AgentEvent[] {
  switch (event.type) {
    case "reply":
    case "calls": {
      const thoughts = [event.type === "reply" && event.reasoning, event.calls.length ? event.text : ""];
      return [
        ...thoughts.flatMap((text): AgentEvent[] => (text ? [{ type: "thought", text }] : [])),
        ...event.calls.map(({ id, name, args }): AgentEvent => ({ type: "tool_start", callId: id, tool: name, args })),
      ];
    }
    case "result":
      return [{ type: "tool_end", callId: event.callId, status: event.status, text: event.text }];
    case "approval":
      return [{ type: "approval", callId: event.callId, ...event.request }];
    case "said":
      return [{ type: event.asks ? "question" : "message", text: event.text }];
    case "answer":
      return [{ type: "answer", text: event.text, files: event.files?.map(({ path }) => path) ?? [] }];
    case "notice":
      return [{ type: "notice", text: event.text }];
    case "finished":
      return event.reason ? [{ type: "error", outcome: event.outcome, message: event.reason }] : [];
    case "attached":
    case "fallback":
    case "clipped":
    case "compaction": {
      const text = event.type === "attached" ? (event.problem ?? event.transcript) : upkeepNotice(event);
      return text ? [{ type: "notice", text }] : [];
    }
    case "message":
    case "changed":
    case "erased":
    case "progress":
    case "command":
    case "decision":
    case "posted":
    case "stop":
    case "resume":
    case "clear":
    case "purged":
    case "configured":
    case "run":
    case "started":
    case "cycle":
    case "unanswered":
    case "restarted":
    case "review":
    case "overflow":
    case "offered":
    case "note":
    case "source":
    case "files":
      return [];
    default:
      event satisfies ModeEvent;
      return [];
  }
}

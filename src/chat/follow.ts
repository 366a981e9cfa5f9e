import type { ApprovalRequest, Event, Outcome, ResultStatus } from "../core/events.ts";
import type { ThreadId } from "../core/place.ts";
import { awaitsDecision, isBusy } from "../core/state.ts";
import type { Desk } from "./desk.ts";

/** What a run does, for programs. */
export type AgentEvent =
  | { type: "thought"; text: string }
  | { type: "tool_start"; callId: string; tool: string; args: Record<string, unknown> }
  | { type: "tool_end"; callId: string; status: ResultStatus; text: string }
  | ({ type: "approval"; callId: string } & ApprovalRequest)
  | { type: "answer"; text: string }
  | { type: "notice"; text: string }
  | { type: "error"; outcome: Outcome; message: string };

/** Yields what happens after a position, until the thread has nothing left to do. */
export async function* follow({ journal, threads }: Desk, thread: ThreadId, after: number): AsyncGenerator<AgentEvent> {
  let wake = (): void => {};
  const unsubscribe = journal.subscribe((hint) => hint.type === "appended" && hint.thread === thread && wake());
  try {
    // A request from before a restart still needs its answer.
    const { run } = await threads.current(thread);
    const pending = run?.open.find(awaitsDecision)?.approval;
    let seen = Math.min(after, pending ? pending.seq - 1 : after);
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const busy = isBusy(await threads.current(thread));
      for (const { seq, event } of await journal.read(thread, seen)) {
        seen = seq;
        yield* agentEvents(event);
      }
      if (!busy) return;
      await changed;
    }
  } finally {
    unsubscribe();
  }
}

function agentEvents(event: Event): AgentEvent[] {
  switch (event.type) {
    case "reply": {
      const thoughts = [event.reasoning, event.calls.length ? event.text : ""];
      return [
        ...thoughts.flatMap((text): AgentEvent[] => (text ? [{ type: "thought", text }] : [])),
        ...event.calls.map(({ id, name, args }): AgentEvent => ({ type: "tool_start", callId: id, tool: name, args })),
      ];
    }
    case "result":
      return [{ type: "tool_end", callId: event.callId, status: event.status, text: event.text }];
    case "approval":
      return [{ type: "approval", callId: event.callId, ...event.request }];
    case "answer":
    case "notice":
      return [{ type: event.type, text: event.text }];
    case "finished":
      return event.reason ? [{ type: "error", outcome: event.outcome, message: event.reason }] : [];
    default:
      return [];
  }
}

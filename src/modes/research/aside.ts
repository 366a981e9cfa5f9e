import type { ModelStep, Step } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { endsInAnnouncement } from "../announcement.ts";

const MOST_TURNS = 8;

/** An aside answers a request that comes in the middle of the run, which then goes on. `turn` builds the model step. */
export function aside({ run }: RunningState, turn: (instruction?: string) => ModelStep): Step | undefined {
  const log = run.log.slice(run.resumedFrom);
  const replies = log.filter(is("reply"));
  const turns = replies.slice(replies.findLastIndex(({ purpose }) => purpose !== "aside") + 1);
  const latest = turns.at(-1);
  const pending =
    latest && !log.slice(log.lastIndexOf(latest)).some(({ type }) => type === "answer" || type === "said");
  // Text beside a call is the answer too, unless it ends by saying that the call is coming.
  const answers = pending && latest.text && (latest.calls.length === 0 || !endsInAnnouncement(latest.text));
  if (answers) return { do: "finish", answer: latest.text };
  if (run.interruptions.length > 0) return turn(instructionFor(run.mode));
  if (!pending || run.mode === "nonstop" || latest.calls.length === 0) return undefined;
  return turns.length < MOST_TURNS ? turn() : { ...turn("Answer the teammate now."), toolChoice: "none" };
}

function instructionFor(mode: string): string {
  const how = mode === "nonstop" ? " with send_message" : "";
  return `A teammate has just written to you. Answer a question${how}, using memory and tools if you need them. If they are steering the research, say in one line what you will change.`;
}

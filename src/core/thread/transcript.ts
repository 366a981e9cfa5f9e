// How events change the prompt's history. It only grows, except at a clip, a compaction, a refusal or a clear.

import type { Call } from "../messages.ts";
import { head } from "../tokens.ts";
import type { EventOf } from "./events.ts";
import type { ModeList } from "./mode-fold.ts";
import { callKey } from "./results.ts";
import type { RunningState, ThreadState } from "./state.ts";

const REPEATED = "\n[You made this exact call before, with the same result. Do something else, or answer.]";
const WITHHELD = "[This is left out, because a content filter stopped the reply to it.]";

/** Moves the waiting messages up to a position into the transcript. */
export function admit(state: ThreadState, through: number): void {
  if (state.waiting.length === 0) return;
  for (const { request: _, ...turn } of state.waiting) if (turn.seq <= through) state.transcript.push(turn);
  state.waiting = state.waiting.filter((pending) => pending.seq > through);
}

export function addNote(state: ThreadState, seq: number, text: string, image?: string): void {
  state.waiting.push({ seq, message: { role: "user", text }, image });
}

export function addReply(state: ThreadState, reply: EventOf<"reply">, seq: number): void {
  admit(state, reply.seen);
  if (reply.instruction) state.transcript.push({ seq, message: { role: "user", text: reply.instruction } });
  const text = reply.problem ? (reply.raw ?? reply.text) : reply.text;
  if (text || reply.calls.length) {
    state.transcript.push({ seq, message: { role: "assistant", text, calls: reply.calls, opaque: reply.opaque } });
  }
}

/** An answer that code wrote follows whatever was waiting, up to the first request that has had no reply. */
export function addAnswer(state: ThreadState, text: string, seq: number): void {
  admit(state, (state.waiting.find(({ request }) => request)?.seq ?? seq) - 1);
  addInModelsName(state, seq, text, []);
}

export function addInModelsName({ transcript }: ThreadState, seq: number, text: string, calls: Call[]): void {
  // Some providers refuse a turn of the model's that does not follow a user's turn or a result.
  if ((transcript.at(-1)?.message.role ?? "assistant") === "assistant")
    transcript.push({ seq, message: { role: "user", text: "Go on." } });
  transcript.push({ seq, message: { role: "assistant", text, calls } });
}

/** A call counts as a repeat only when its result is the same too, so checking on something that changes is allowed. */
export function addResult(
  { run, transcript }: RunningState,
  call: Call,
  { text }: EventOf<"result">,
  seq: number,
): void {
  const { repeats } = run;
  // An excerpt names its own call, which must not make two equal results differ.
  const outcome = text.replace(`id "${call.id}"`, "");
  const repeated = repeats.results.get(callKey(call)) === outcome;
  repeats.results.set(callKey(call), outcome);
  repeats.inARow = repeated ? repeats.inARow + 1 : 0;
  transcript.push({
    seq,
    message: { role: "tool", callId: call.id, name: call.name, text: repeated ? text + REPEATED : text },
  });
}

export function clip(state: ThreadState, { seen, turn: seq, role, text }: EventOf<"clipped">): void {
  admit(state, seen);
  const turn = state.transcript.find((one) => one.seq === seq && one.message.role === role);
  if (turn) Object.assign(turn, { message: { ...turn.message, text }, byline: undefined });
}

/**
 * A content filter goes on refusing a history that holds what it refused once. A question is left out with all its
 * results, but long work loses only what came after the model's last turn. Each call keeps a result.
 */
export function withhold({ run, transcript, waiting, summary }: RunningState, seen: number): void {
  const replied = transcript.findLast(({ message }) => message.role === "assistant")?.seq ?? 0;
  const from = Math.max(run.message ?? run.id, run.traits.conversational ? 0 : replied);
  // A request that is still waiting gets a run, and so a verdict, of its own.
  for (const turn of [...transcript, ...waiting.filter(({ request }) => !request)]) {
    if (turn.seq < from || turn.seq > seen || turn === summary?.turn || turn.message.role === "assistant") continue;
    Object.assign(turn, { message: { ...turn.message, text: WITHHELD }, image: undefined, byline: undefined });
  }
}

export function summarise(
  state: RunningState,
  { seen, through, summary, skipped = state.summary?.skipped }: EventOf<"compaction">,
  seq: number,
  modes: ModeList,
): void {
  admit(state, seen);
  const { run, transcript, historyLimit } = state;
  const kept = transcript.slice(transcript.findLastIndex((turn) => turn.seq === through) + 1);
  const task = head(run.task, Math.min(historyLimit * 0.15, 2000));
  const lines = [`Summary of the conversation before this point:\n${summary}`];
  if (skipped) lines.push(skipped);
  lines.push(...modes.flatMap((mode) => mode.pinned?.(state, historyLimit * 0.2) ?? []));
  if (!kept.some((turn) => turn.seq === run.message))
    lines.push(`${run.owner.name} asked:\n${task}${task === run.task ? "" : " […]"}`);
  state.summary = { text: summary, skipped, turn: { seq, message: { role: "user", text: lines.join("\n\n") } } };
  state.transcript = [state.summary.turn, ...kept];
}

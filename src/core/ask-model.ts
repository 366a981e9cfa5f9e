import type { Agent } from "./driver.ts";
import { messageOf } from "./errors.ts";
import type { DriverEvent } from "./events.ts";
import { type Call, ModelError } from "./model.ts";
import type { Journal } from "./ports.ts";
import { requestFor } from "./prompt.ts";
import type { ThreadState } from "./state.ts";
import type { ModelStep } from "./step.ts";

/** A quick reply needs no draft at all, and platforms allow about one edit a second. */
const FIRST_DRAFT_MS = 400;
const NEXT_DRAFT_MS = 1300;

/** Gives the reply, the end of the run when the model fails, or nothing when the call was cancelled. */
export async function askModel(
  { model, tools, journal, log }: Agent,
  state: ThreadState,
  step: ModelStep,
  signal: AbortSignal,
): Promise<DriverEvent[]> {
  const seen = state.seq;
  const draft = streamDraft(journal, state);
  try {
    const reply = await model.complete(requestFor(state, step, tools), signal, draft.add);
    const calls = step.toolChoice === "none" ? [] : withUniqueIds(reply.calls, state);
    const { purpose, instruction } = step;
    return [{ type: "reply", purpose, instruction, model: model.name, seen, ...reply, calls }];
  } catch (error) {
    if (signal.aborted) return [];
    log.warn({ thread: state.id, run: state.run?.id, err: error }, "the model call failed");
    const reason = error instanceof ModelError ? error.message : `The model call failed: ${messageOf(error)}`;
    return [{ type: "finished", outcome: "failed", reason }];
  } finally {
    draft.end();
  }
}

function streamDraft(
  journal: Journal,
  { id: thread, seq: after }: ThreadState,
): { add(piece: string): void; end(): void } {
  let text = "";
  let delay = FIRST_DRAFT_MS;
  let timer: NodeJS.Timeout | undefined;
  const send = (): void => {
    [timer, delay] = [undefined, NEXT_DRAFT_MS];
    journal.notify({ type: "draft", thread, after, text });
  };
  return {
    add(piece) {
      text += piece;
      timer ??= setTimeout(send, delay);
    },
    end: () => clearTimeout(timer),
  };
}

/** An approval is bound to a call's id, so no two calls of a thread may share one. */
function withUniqueIds(calls: Call[], { callIds }: ThreadState): Call[] {
  return calls.map((call, index) => {
    const usable = /^[\w-]{1,40}$/.test(call.id) && !callIds.has(call.id);
    const first = calls.findIndex(({ id }) => id === call.id) === index;
    return usable && first ? call : { ...call, id: newCallId() };
  });
}

function newCallId(): string {
  return `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`;
}

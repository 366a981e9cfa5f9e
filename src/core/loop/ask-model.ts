import { messageOf } from "../errors.ts";
import type { Call, ModelReply } from "../messages.ts";
import { ModelError } from "../ports/model.ts";
import { configOf, type Services } from "../ports/services.ts";
import type { ModelStep } from "../ports/step.ts";
import { compact, LIMIT_AFTER_OVERFLOW } from "../prompt/compaction.ts";
import { type Prompt, promptFor } from "../prompt/prompt.ts";
import type { DriverEvent } from "../thread/events.ts";
import type { ThreadState } from "../thread/state.ts";
import { tokensIn } from "../tokens.ts";
import { overDailyBudget, payerOf } from "./daily-budget.ts";
import { streamDraft } from "./draft.ts";
import { ending } from "./finish.ts";

const SMALLEST_HISTORY = 250;
const AFTER_REFUSAL =
  "The model will not be shown that part again. Try other words, and use “clear” if it goes on refusing.";

/**
 * Makes one model call. When the history does not fit, that call is a summary, and the mode asks again.
 * Gives nothing when the call was cancelled.
 */
export async function askModel(
  services: Services,
  state: ThreadState,
  step: ModelStep,
  signal: AbortSignal,
): Promise<DriverEvent[]> {
  const payer = payerOf(state);
  const spent = await overDailyBudget(services.journal, services.daily, payer);
  if (spent) return [{ ...ending(state), outcome: "paused", reason: spent }];

  const draft = streamDraft(services.journal, state);
  let prompt: Prompt | undefined;
  try {
    prompt = await promptFor(services, state, step);
    const { model, estimate, history, historyLimit, window } = prompt;
    if (history > historyLimit || state.run?.recovery.overflow === "reported") {
      const smaller = historyLimit >= SMALLEST_HISTORY && (await compact(services, state, prompt, signal));
      if (smaller) return [smaller.type === "compaction" ? { ...smaller, payer } : smaller];
      if (history > historyLimit)
        throw new ModelError(
          "permanent",
          `The window of ${model.name}, ${window} tokens, is too small for this. Raise MODEL_CONTEXT, or turn some tools off.`,
        );
    }
    const raw = await complete(prompt, step, signal, step.unstreamed ? undefined : draft.add);
    const reply = step.read?.(raw) ?? raw;
    const calls = step.toolChoice === "none" ? [] : withUniqueIds(reply.calls, state);
    const asked = {
      purpose: step.purpose,
      instruction: step.instruction,
      transient: step.transient,
      seen: prompt.seen,
      estimate,
      room: historyLimit,
      payer,
    };
    return [{ type: "reply", model: model.name, ...asked, ...reply, calls }];
  } catch (error) {
    if (signal.aborted) return [];
    services.log.warn({ thread: state.id, run: state.run?.id, err: error }, "the model call failed");
    return [afterFailure(services, state, step, error, prompt)];
  } finally {
    draft.end();
  }
}

async function complete(
  { model, request, estimate }: Prompt,
  { stopsAt }: ModelStep,
  signal: AbortSignal,
  show?: (piece: string) => void,
): Promise<ModelReply> {
  if (!stopsAt) return model.complete(request, signal, show);
  const enough = new AbortController();
  let text = "";
  try {
    return await model.complete(request, AbortSignal.any([signal, enough.signal]), (piece) => {
      text += piece;
      if (stopsAt(text)) enough.abort();
      else show?.(piece);
    });
  } catch (error) {
    if (signal.aborted || !enough.signal.aborted) throw error;
    return { text, calls: [], usage: { input: estimate, output: tokensIn(text), cost: 0 } };
  }
}

/** Decides what follows a failed call. By now the model has used up its retries of a temporary failure. */
function afterFailure(
  services: Services,
  state: ThreadState,
  step: ModelStep,
  error: unknown,
  prompt: Prompt | undefined,
): DriverEvent {
  const reason = error instanceof ModelError ? error.message : `The model call failed: ${messageOf(error)}`;
  if (
    error instanceof ModelError &&
    error.kind === "overflow" &&
    prompt &&
    state.run?.recovery.historyLimit !== LIMIT_AFTER_OVERFLOW
  ) {
    const historyLimit = Math.floor(Math.min(prompt.history, prompt.historyLimit) / 2);
    return { type: "overflow", room: Math.max(historyLimit, LIMIT_AFTER_OVERFLOW) };
  }
  const model = services.fallbackModel;
  if (model && !state.run?.recovery.fallback && model !== configOf(services, state).model)
    return { type: "fallback", model, reason };
  const failed = { ...ending(state), outcome: "failed", reason, seen: prompt?.seen } as const;
  // A standalone call holds none of the history, so the history is not what was refused.
  const refused = error instanceof ModelError && error.kind === "refused" && !step.standalone;
  return refused ? { ...failed, refused, reason: `${reason} ${AFTER_REFUSAL}` } : failed;
}

/** An approval is bound to a call's id, so no two calls of a thread may share one. */
function withUniqueIds(calls: Call[], { callIds }: ThreadState): Call[] {
  return calls.map((call, index) => {
    const usable = /^[\w-]{1,40}$/.test(call.id) && !callIds.has(call.id);
    const first = calls.findIndex(({ id }) => id === call.id) === index;
    return usable && first ? call : { ...call, id: `call_${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}` };
  });
}

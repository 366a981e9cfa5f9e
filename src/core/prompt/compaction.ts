import { type ModelReply, sumOf } from "../messages.ts";
import { ModelError } from "../ports/model.ts";
import { configOf, type Services } from "../ports/services.ts";
import type { DriverEvent, EventOf } from "../thread/events.ts";
import type { ThreadState, Turn } from "../thread/state.ts";
import { head, tokensIn, tokensOf } from "../tokens.ts";
import { excerpt } from "./excerpt.ts";
import { type Prompt, textOf } from "./prompt.ts";

const DEFAULT_PROMPT = [
  "You keep the running summary of a conversation. Write the summary again with the new part merged in.",
  "Keep every fact, number, name, decision, source number, file name and open question, and who asked for what.",
  "Leave out chatter and dead ends. Write only the summary.",
].join(" ");

/** Each of these is a share of the history limit. */
const SHARE = { oneMessage: 0.7, recentTurns: 0.35, summary: 0.15, summarisedAtOnce: 0.75 };
/** Once the history is `from` times its limit, old side talk is skipped until it is `to` times that. */
const SKIP = { from: 3, to: 1.5 };
const LONGEST_SUMMARY = 2000;
const DROPPED = "(Some older messages were dropped without a summary.)";
/** After an overflow the history limit is halved, but not below this. */
export const LIMIT_AFTER_OVERFLOW = 1000;

/** Makes the history smaller by one step. Gives nothing when there is no way to. */
export async function compact(
  services: Services,
  state: ThreadState,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<DriverEvent | undefined> {
  const turns = [...state.transcript, ...state.waiting].filter((turn) => turn !== state.summary?.turn);
  const skip = skipSideTalk(services, state, turns, prompt.historyLimit);
  if (skip) return skip;
  const [largest] = turns
    .filter(({ message }) => message.text)
    .map((turn) => ({ ...turn, size: tokensIn(turn.message.text) }))
    .sort((a, b) => b.size - a.size);
  const oversized = largest && largest.size > prompt.historyLimit * SHARE.oneMessage;
  const covered = oldestTurns(turns, prompt.historyLimit);
  if (!oversized && covered.length > 0) return summarise(services, state, covered, prompt, signal);
  if (!largest) return turns.length ? summarise(services, state, turns, prompt, signal) : undefined;

  const { seq, message } = largest;
  const seen = state.seq;
  const tokens = Math.min(prompt.historyLimit * (SHARE.oneMessage - 0.1), tokensOf([message]) / 2);
  const text = await excerpt(services.records, state, `m${seq}-${seen}`, message.text, Math.max(tokens, 100));
  if (text.length < message.text.length) return { type: "clipped", seen, turn: seq, role: message.role, text };
  // The bulk is in the arguments of calls, which cannot be clipped.
  return prompt.history > prompt.historyLimit ? summarise(services, state, turns, prompt, signal) : undefined;
}

/** Summarising it all would keep a question waiting for dozens of calls. The thread's opening is summarised first. */
function skipSideTalk(
  services: Services,
  state: ThreadState,
  turns: Turn[],
  historyLimit: number,
): EventOf<"compaction"> | undefined {
  const how = services.tools.list(configOf(services, state).tools).find(({ rereads }) => rereads)?.rereads;
  let left = tokensOf(turns.map(({ message }) => message));
  if (!how || !state.summary || left <= historyLimit * SKIP.from) return undefined;
  let through: number | undefined;
  for (const { seq, message, isSideTalk } of turns) {
    left -= tokensOf([message]);
    if (!isSideTalk || left < historyLimit * SKIP.to) break;
    through = seq;
  }
  if (through === undefined) return undefined;
  const skipped = `Many messages that people wrote to each other here are left out. If they may matter, ${how}.`;
  return { type: "compaction", seen: state.seq, through, summary: state.summary.text, skipped };
}

/** As many of the oldest turns as one call can summarise, leaving the recent ones. A call stays with its results. */
function oldestTurns(turns: Turn[], historyLimit: number): Turn[] {
  let left = tokensOf(turns.map(({ message }) => message));
  let taken = 0;
  let cut = 0;
  for (const [index, turn] of turns.entries()) {
    const mayCut = index > 0 && turn.message.role !== "tool" && turn.seq !== turns[index - 1]?.seq;
    if (mayCut && cut > 0 && taken > historyLimit * SHARE.summarisedAtOnce) break;
    if (mayCut) cut = index;
    if (mayCut && left <= historyLimit * SHARE.recentTurns) break;
    taken += tokensOf([turn.message]);
    left -= tokensOf([turn.message]);
  }
  // The latest exchange stays whole, unless it cannot fit however much else goes.
  const latest = turns.slice(cut);
  const unshrinkable =
    tokensOf(latest.map(({ message }) => ({ ...message, text: "" }))) > historyLimit * SHARE.oneMessage;
  return cut === 0 && unshrinkable ? turns : turns.slice(0, cut);
}

async function summarise(
  services: Services,
  state: ThreadState,
  covered: Turn[],
  { model, historyLimit }: Prompt,
  signal: AbortSignal,
): Promise<DriverEvent> {
  const earlier = state.summary?.text ?? "";
  const maxTokens = Math.floor(Math.min(historyLimit * SHARE.summary, LONGEST_SUMMARY));
  const event: Omit<EventOf<"compaction">, "summary"> = {
    type: "compaction",
    seen: state.seq,
    through: covered.at(-1)?.seq ?? 0,
  };
  const part = covered.map(({ message }) => `${message.role}: ${textOf(message)}`).join("\n\n");
  const fitted = await excerpt(
    services.records,
    state,
    `m${event.through}`,
    part,
    historyLimit * (SHARE.summarisedAtOnce + 0.05),
  );
  const text = `Summary so far:\n${earlier || "(none)"}\n\nNew part:\n${fitted}\n\nWrite the new summary, in at most ${Math.floor(maxTokens / 2)} words.`;
  const system = services.compactionPrompt ?? DEFAULT_PROMPT;
  const ask = (text: string, limit = maxTokens): Promise<ModelReply> =>
    model.complete(
      { thread: state.id, system, messages: [{ role: "user", text }], tools: [], maxTokens: limit },
      signal,
    );
  const drop = (dropped: string): EventOf<"compaction"> => {
    return { ...event, summary: earlier.endsWith(DROPPED) ? earlier : `${earlier}\n${DROPPED}`.trim(), dropped };
  };

  try {
    const first = await ask(text);
    const reply = isSummary(first) ? first : await ask(`${text} Write it now, as plain text.`);
    const usage = sumOf(reply === first ? undefined : first.usage, reply.usage);
    if (!isSummary(reply)) return { ...drop("The model wrote no summary."), usage };
    const summary = head(reply.text, maxTokens * 1.3);
    return { ...event, summary: summary === reply.text && !reply.cutOff ? summary : `${summary} [cut short]`, usage };
  } catch (error) {
    signal.throwIfAborted();
    // Dropping cannot be undone, so it is only for turns that can never be summarised. Any other failure ends the
    // run, and the next question tries again.
    if (!(error instanceof ModelError) || error.kind === "temporary" || error.kind === "permanent") throw error;
    if (error.kind === "overflow" && historyLimit > LIMIT_AFTER_OVERFLOW) throw error;
    if (error.kind !== "overflow" && services.fallbackModel && model.name !== services.fallbackModel) throw error;
    // If the server rejects this too, the fault is not in these turns.
    const check = error.kind === "rejected" ? await ask("Reply with OK.", 10) : undefined;
    return { ...drop(error.message), usage: check?.usage };
  }
}

function isSummary({ problem, text }: ModelReply): boolean {
  return !problem && text.trim() !== "";
}

import { UserError } from "../../src/core/errors.ts";
import type { Event } from "../../src/core/thread/events.ts";
import { inNewThread, type Product } from "../product.ts";
import { type Attempt, type Loop, MAX_STEPS } from "./loop.ts";

const ENDS = { answered: "answered", stopped: "called", limit: "limit", paused: "limit", failed: "unusable" } as const;

export function ourLoop({ settings, model, log }: Product): Loop {
  return ({ question, tool, endsAtCall }) => {
    let stop = async (): Promise<void> => {};
    const stopping = { ...tool, run: () => stop().then(() => ({ text: "" })) };
    const product = { settings: { ...settings, MAX_STEPS }, model, log, tools: () => [endsAtCall ? stopping : tool] };
    return inNewThread(product, async ({ conversation, request }) => {
      stop = () => conversation.stop();
      return attemptOf(await request(question, "ask"));
    });
  };
}

function attemptOf(events: Event[]): Attempt {
  const replies = events.filter((event) => event.type === "reply");
  const last = replies.at(-1);
  const { outcome = "failed", reason, seen } = events.findLast((event) => event.type === "finished") ?? {};
  // A model that is down says nothing about the loop.
  if (outcome === "failed" && (seen || !last?.problem)) throw new UserError(reason);
  return {
    end: ENDS[outcome],
    answer: last?.calls.length ? "" : (last?.text ?? ""),
    calls: replies.flatMap(({ calls }) => calls),
    replies,
  };
}

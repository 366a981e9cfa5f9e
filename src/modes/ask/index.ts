import type { Mode } from "../../core/mode.ts";
import { REPEATS_ALLOWED, type Run } from "../../core/state.ts";
import { answerOf } from "../report.ts";

const WRAP_UP = "Stop using tools now. Give your best answer from what you have found, and say what is missing.";

/** ReAct: think, act, observe, until the model replies with no call. */
export const ask: Mode = {
  names: ["ask"],
  traits: { conversational: true },
  next({ run }, { maxSteps }) {
    const last = run.log.at(-1);
    const looping = run.repeats >= REPEATS_ALLOWED;
    const wrapping = looping || run.steps >= maxSteps;
    const wrapped = last?.type === "reply" && last.purpose === "wrap-up" ? last : undefined;
    if (wrapped || (wrapping && run.badReplies.length > 1)) {
      const why = looping ? "because I was repeating myself" : `at the limit of ${maxSteps} steps`;
      const answer = `${wrapped?.text || latestFinding(run)}\n\n⚠️ I stopped ${why}, so this may be incomplete.`;
      return { do: "finish", outcome: "limit", answer };
    }
    if (last?.type === "reply") return { do: "finish", outcome: "answered", answer: answerOf(last) };
    if (wrapping) return { do: "model", purpose: "wrap-up", instruction: WRAP_UP, toolChoice: "none" };
    return { do: "model", purpose: "step" };
  },
};

/** For a model that will not stop calling tools even when told to. */
function latestFinding({ log }: Run): string {
  const result = log.findLast((event) => event.type === "result" && event.status === "ok");
  return result?.type === "result" ? `The last thing I found:\n${result.text.slice(0, 1000)}` : "I found nothing yet.";
}

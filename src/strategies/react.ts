import type { Run } from "../core/state.ts";
import type { Strategy } from "../core/step.ts";

const WRAP_UP = "Stop using tools now. Give your best answer from what you have found, and say what is missing.";

/** Think, act, observe, until the model replies with no call. */
export function react(maxSteps: number): Strategy {
  return {
    next({ run }) {
      const last = run.log.at(-1);
      if (last?.type === "reply" && last.purpose === "wrap-up") {
        const answer = `${last.text || latestFinding(run)}\n\n⚠️ I stopped at the limit of ${maxSteps} steps, so this may be incomplete.`;
        return { do: "finish", outcome: "limit", answer };
      }
      if (last?.type === "reply") return { do: "finish", outcome: "answered", answer: last.text };
      if (run.steps >= maxSteps) return { do: "model", purpose: "wrap-up", instruction: WRAP_UP, toolChoice: "none" };
      return { do: "model", purpose: "step" };
    },
  };
}

/** For a model that will not stop calling tools even when told to. */
function latestFinding({ log }: Run): string {
  const result = log.findLast((event) => event.type === "result" && event.status === "ok");
  return result?.type === "result" ? `The last thing I found:\n${result.text.slice(0, 1000)}` : "I found nothing yet.";
}

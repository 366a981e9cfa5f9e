import type { Call } from "../../core/messages.ts";
import type { Mode } from "../../core/ports/mode.ts";
import { isOn, isOnSmallModel, type Rules } from "../../core/ports/services.ts";
import type { Step } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import { REPEATS_ALLOWED, type Run, type RunningState } from "../../core/thread/state.ts";
import { keywordsOf } from "../../documents/terms.ts";
import { afterErrand, errandIn, sendErrand } from "../errands.ts";
import { answerOf } from "../report.ts";
import { withCitations } from "./attribution.ts";
import { documentInstruction, documentStep } from "./document.ts";
import { grounding } from "./grounding.ts";
import { tableStep, withTableWarnings } from "./tables/index.ts";
import { teamStep } from "./team.ts";

declare module "../../core/thread/events.ts" {
  interface Purposes {
    ask: "step" | "wrap-up";
  }
}

const WRAP_UP = "Stop using tools now. Give your best answer from what you have found, and say what is missing.";
const ANSWER_NOW =
  "Stop using tools now. Answer the question in a sentence or two from the results above, or say what is missing.";

/** ReAct: think, act, observe, until the model replies with no call. */
export const ask: Mode = {
  names: ["ask"],
  traits: { conversational: true },
  next(state, rules) {
    const errand = errandStep(state, rules);
    if (errand) return errand;
    const { run } = state;
    const last = run.log.at(-1);
    const looping = run.repeats.inARow >= REPEATS_ALLOWED;
    const searched = repeatsSearch(run);
    const wrapping = looping || run.steps >= rules.maxSteps;
    const wrapped = last?.type === "reply" && last.purpose === "wrap-up" ? last : undefined;
    if (wrapped || ((wrapping || searched) && run.recovery.badReplies.length > 1)) {
      const why = looping || searched ? "because I was repeating myself" : `at the limit of ${rules.maxSteps} steps`;
      const answer = `${wrapped?.text || latestFinding(run)}\n\n⚠️ I stopped ${why}, so this may be incomplete.`;
      return { do: "finish", outcome: "limit", answer };
    }
    const guided = tableStep(state, rules) ?? teamStep(state, rules) ?? documentStep(state, rules);
    if (guided) return guided;
    if (last?.type === "reply" && last.purpose === "step") {
      const answer = withTableWarnings(run, withCitations(state, answerOf(last)));
      return { do: "finish", outcome: "answered", answer };
    }
    if (wrapping)
      return { do: "model", purpose: "wrap-up", instruction: WRAP_UP, toolChoice: "none", keepsPrefix: true };
    const checks = grounding(state, {
      maySearch: !searched && isOn(rules, state, "web_search"),
      small: isOnSmallModel(rules, state),
    });
    return {
      do: "model",
      purpose: "step",
      ...checks,
      ...documentInstruction(state, rules),
      ...(searched && { instruction: ANSWER_NOW, toolChoice: "none" }),
    };
  },
};

function errandStep(state: RunningState, rules: Rules): Step | undefined {
  if (state.run.log.length > 0) return afterErrand(state);
  const errand = isOnSmallModel(rules, state) ? errandIn(state) : undefined;
  return errand && isOn(rules, state, errand.name) ? sendErrand(state, errand) : undefined;
}

/** Whether each of the latest calls repeats, in nearly the same words, a search that has already succeeded. */
function repeatsSearch({ log }: Run): boolean {
  const latest = log.findLast(is("reply"));
  if (log.at(-1)?.type !== "result" || !latest?.calls.every(isSearch)) return false;
  const succeeded = new Set(log.filter(is("result")).flatMap(({ status, callId }) => (status === "ok" ? callId : [])));
  const earlier = log
    .slice(0, log.lastIndexOf(latest))
    .flatMap((event) => (event.type === "reply" ? event.calls : []))
    .filter((call) => isSearch(call) && succeeded.has(call.id));
  const words = ({ args }: Call): string =>
    [...new Set(keywordsOf(`${args.query} ${args.source ?? ""}`))].sort().join();
  return latest.calls.every((call) => earlier.some((other) => words(other) === words(call)));
}

function isSearch({ name }: Call): boolean {
  return name === "web_search";
}

/** Stands in for the answer of a model that will not stop calling tools even when told to. */
function latestFinding({ log }: Run): string {
  const result = log.findLast((event) => event.type === "result" && event.status === "ok");
  return result?.type === "result" ? `The last thing I found:\n${result.text.slice(0, 1000)}` : "I found nothing yet.";
}

import { configOf, isOn, type Rules } from "../../core/agent.ts";
import { is } from "../../core/events.ts";
import type { Mode } from "../../core/mode.ts";
import type { Call } from "../../core/model.ts";
import { REPEATS_ALLOWED, type Run, type RunningState } from "../../core/state.ts";
import { answerOf } from "../report.ts";
import { withPromiseKept } from "./promises.ts";

const WRAP_UP = "Stop using tools now. Give your best answer from what you have found, and say what is missing.";
const ANSWER_NOW = "Stop using tools now. Answer the question from the results above, or say what is missing.";
/** Left to itself, a small model searches again and again. */
const SEARCHES_IN_A_ROW = 3;

/** ReAct: think, act, observe, until the model replies with no call. */
export const ask: Mode = {
  names: ["ask"],
  traits: { conversational: true },
  next(state, rules) {
    const { run } = state;
    const last = run.log.at(-1);
    const looping = run.repeats >= REPEATS_ALLOWED;
    const searched = hasSearchedEnough(state, rules);
    const wrapping = looping || run.steps >= rules.maxSteps;
    const wrapped = last?.type === "reply" && last.purpose === "wrap-up" ? last : undefined;
    if (wrapped || ((wrapping || searched) && run.badReplies.length > 1)) {
      const why = looping || searched ? "because I was repeating myself" : `at the limit of ${rules.maxSteps} steps`;
      const answer = `${wrapped?.text || latestFinding(run)}\n\n⚠️ I stopped ${why}, so this may be incomplete.`;
      return { do: "finish", outcome: "limit", answer };
    }
    if (last?.type === "reply") return { do: "finish", outcome: "answered", answer: answerOf(last) };
    if (wrapping) return { do: "model", purpose: "wrap-up", instruction: WRAP_UP, toolChoice: "none" };
    const read = withPromiseKept(state, !searched && isOn(rules, state, "web_search"));
    return { do: "model", purpose: "step", read, ...(searched && { instruction: ANSWER_NOW, toolChoice: "none" }) };
  },
};

/** The latest search only repeats an earlier one, or a small model has made several with nothing between. */
function hasSearchedEnough(state: RunningState, rules: Rules): boolean {
  const { log, repeats } = state.run;
  const isSearch = ({ name }: Call): boolean => name === "web_search";
  const searching = (calls: Call[]): boolean => calls.length > 0 && calls.every(isSearch);
  const latest = log.slice(-20).filter(is("reply")).slice(-SEARCHES_IN_A_ROW);
  if (log.at(-1)?.type !== "result" || !searching(latest.at(-1)?.calls ?? [])) return false;
  const inARow = latest.length === SEARCHES_IN_A_ROW && latest.every(({ calls }) => searching(calls));
  return repeats >= (latest.at(-1)?.calls.length ?? 1) || (inARow && rules.isSmall(configOf(rules, state).model));
}

/** For a model that will not stop calling tools even when told to. */
function latestFinding({ log }: Run): string {
  const result = log.findLast((event) => event.type === "result" && event.status === "ok");
  return result?.type === "result" ? `The last thing I found:\n${result.text.slice(0, 1000)}` : "I found nothing yet.";
}

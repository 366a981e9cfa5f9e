// Catches a small model that says it will search and then makes up the results, or that does not look up a fact.
import { missingFrom } from "../../citations/claims/details.ts";
import type { ModelReply } from "../../core/messages.ts";
import type { ModelStep } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { keywordsOf } from "../../documents/terms.ts";
import { type Sentence, sentencesOf } from "../../markdown/sentences.ts";
import { endsInAnnouncement, isAnnouncement } from "../announcement.ts";

const CORRECTION = "You said what you would do, but made no call. Make the call now, or give your answer.";
const SEARCH = /\b(?:search|look(?:ing)?(?: \w{1,9})? up)/i;
const QUERY = /\b(?:query|for)\b[:\s]{1,4}["“]([^"”\n]{3,300})["”]/i;
const ASKS_FOR_A_FACT = /\b(?:who|whom|whose|which|where|when|what)\b/i;
const WANTS_MORE_THAN_A_FACT =
  /^(?:how|why|write|explain|translate)\b|\b(?:I|my|me|we|our|you|your|should)\b|`|\b\d{1,3}\b.{1,200}\b\d{1,3}\b/i;
const DOES_NOT_KNOW =
  /\bI(?: do not| don['’]t| cannot| can['’]t|(?: am|['’]m) (?:unable|not able) to) (?:know|have|access|browse|provide|find)\b/i;
/** In a translation or a drafted message, "I will look it up" is not the model's own promise. */
const ASKS_FOR_WORDING =
  /^[^:\n]{0,80}?\b(?:translate|rewrite|rephrase|reword|proofread|(?:put|say) (?:this|that|it) in(?:to)?|(?:draft|write) (?:me )?an? (?:\w+ )?(?:reply|response|e-?mail|message))\b/i;
const LONGEST_QUERY = 300;
/** A promise to search is looked for in a reply's opening. Text that goes this far past it, with no call, is made up. */
const CHARACTERS = { opening: 700, beyond: 90 };

/** Turns a promised search into a call, and sends any other promise back, so that neither is posted as the answer. */
export function grounding(
  state: RunningState,
  { maySearch, small }: { maySearch: boolean; small: boolean },
): Pick<ModelStep, "read" | "stopsAt"> {
  const { run, spent } = state;
  if (ASKS_FOR_WORDING.test(run.task)) return {};
  const first = !run.log.some(is("result"));
  // A follow-up may make no sense as a query by itself.
  const standsAlone = spent.modelCalls === run.spent.modelCalls && run.task.length <= LONGEST_QUERY;
  const isUnfounded = (text: string): boolean => small && first && standsAlone && maySearch && needsSearch(state, text);

  function read(reply: ModelReply): ModelReply {
    if (reply.problem) return reply;
    const promise = first ? promiseIn(reply.text) : undefined;
    const raw = reply.raw ?? reply.text;
    if (reply.calls.length > 0) return small && promise ? { ...reply, raw, text: promise.text } : reply;
    const unfounded = isUnfounded(reply.text);
    // A model that says the same again may mean it, as in the draft of a message.
    const breaksOff = run.recovery.badReplies.length > 0 ? isAnnouncement(reply.text) : endsInAnnouncement(reply.text);
    if (!promise && !unfounded && !breaksOff) return reply;

    const query = standsAlone ? run.task : QUERY.exec(reply.text)?.[1];
    if (!(promise || unfounded) || !query || !maySearch)
      return { ...reply, raw, problem: { correction: CORRECTION, swallowed: true } };
    const calls = [{ id: "", name: "web_search", args: { query } }];
    return { ...reply, raw, text: "", opaque: undefined, calls };
  }

  let isOpeningUnfounded: boolean | undefined;
  function stopsAt(text: string): boolean {
    // The opening decides whether a search takes the reply's place, so the rest need not be written.
    if (text.length >= CHARACTERS.opening) {
      isOpeningUnfounded ??= isUnfounded(text);
      return isOpeningUnfounded;
    }
    const promise = promiseIn(text);
    return promise !== undefined && text.length - promise.end > CHARACTERS.beyond;
  }

  return small && first ? { read, stopsAt } : { read };
}

function promiseIn(text: string): Sentence | undefined {
  const opening = sentencesOf(text.slice(0, CHARACTERS.opening)).slice(0, 3);
  return opening.find((sentence) => isAnnouncement(sentence.text) && SEARCH.test(sentence.text));
}

/** Whether a question of fact was declined, or a detailed one answered with a name or a year from nowhere in the thread. */
function needsSearch({ run: { task }, transcript, waiting }: RunningState, answer: string): boolean {
  const factual = ASKS_FOR_A_FACT.test(task) && !WANTS_MORE_THAN_A_FACT.test(task.replace(/["“][^"”]{1,100}["”]/g, ""));
  if (factual && DOES_NOT_KNOW.test(answer.slice(0, CHARACTERS.opening))) return true;
  if (!factual || keywordsOf(task).length < 5) return false;
  const told = [...transcript, ...waiting].map(({ message }) => message.text).join("\n");
  return missingFrom(answer.slice(0, CHARACTERS.opening), told).some((detail) => /\p{L}|^\d{4}$/u.test(detail));
}

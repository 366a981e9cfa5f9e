// A small model says that it will search, and then ends its turn or makes up the results.
import { is } from "../../core/events.ts";
import type { ModelReply } from "../../core/model.ts";
import type { RunningState } from "../../core/state.ts";
import { sentencesOf } from "../../markdown/sentences.ts";
import { endsInAnnouncement, isAnnouncement } from "../announcement.ts";

const CORRECTION = "You said what you would do, but made no call. Make the call now, or give your answer.";
const SEARCH = /\b(?:search|look(?:ing)?(?: \w{1,9})? up)/i;
const QUERY = /\b(?:query|for)\b[:\s]{1,4}["“]([^"”\n]{3,300})["”]/i;
const LONGEST_QUERY = 300;

/** Turns a promised search into a call, and sends any other promise back, so that neither is posted as the answer. */
export function withPromiseKept({ run, spent }: RunningState, maySearch: boolean): (reply: ModelReply) => ModelReply {
  return (reply) => {
    if (reply.problem || reply.calls.length > 0) return reply;
    const called = run.log.some(is("result"));
    const opening = sentencesOf(reply.text.slice(0, 600)).slice(0, 2);
    const promise = called ? undefined : opening.find(({ text }) => isAnnouncement(text) && SEARCH.test(text));
    if (!promise && !endsInAnnouncement(reply.text)) return reply;

    const raw = reply.raw ?? reply.text;
    // A follow-up may make no sense as a query by itself.
    const standsAlone = spent.modelCalls === run.spent.modelCalls && run.task.length <= LONGEST_QUERY;
    const query = standsAlone ? run.task : QUERY.exec(reply.text)?.[1];
    if (!promise || !query || !maySearch)
      return { ...reply, raw, problem: { correction: CORRECTION, swallowed: true } };
    return {
      ...reply,
      raw,
      text: promise.text,
      opaque: undefined,
      calls: [{ id: "", name: "web_search", args: { query } }],
    };
  };
}

// A small model answers "remind me on Friday" with "I will", and calls nothing. So code reads the plainest requests itself.
import type { Call } from "../core/messages.ts";
import { record, type Step } from "../core/ports/step.ts";
import { is } from "../core/thread/events.ts";
import type { RunningState } from "../core/thread/state.ts";
import { head } from "../core/tokens.ts";

export type Errand = Pick<Call, "name" | "args">;

const ID = "errand_";
const LONGEST = 600;
const POLITE = /^(?:(?:please|can you|could you|would you|hey|ok),? )+|(?:,? please)?[.!?]*$/gi;
const DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const OPENS_A_TIME = new RegExp(
  String.raw`^(?:(?:on|at|in|by) (?:the )?(?:\d|an? (?:min|hour|day|week|month)|half an|two|three|five|ten|noon|midnight|${DAY}|week(?:day|end)s|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d)|(?:every|each|next|this) (?:\d|${DAY}|day|week|month|hour|morning|afternoon|evening|night)|tomorrow|tonight|today|daily|weekly|monthly|hourly|weekdays|${DAY}|\d)`,
  "i",
);
const REPEATS = String.raw`(?:(?:every|each) \S+|daily|weekly|monthly|hourly|on \w+days)(?:(?! (?:if|whether|when|about|what|how|for)\b).){0,50}`;
const TELLS =
  "(?:(?:tell|notify|update|ping|alert) (?:me|us)|let (?:me|us) know|check|keep (?:me|us) (?:posted|updated))";
const WATCHES = [
  new RegExp(`^${TELLS} (?<when>${REPEATS}) (?:if|whether|when|about|on|for) (?<goal>.+)$`, "i"),
  new RegExp(
    `^(?:${TELLS} (?:if|whether|when|about|on|for)|watch|keep an eye on|monitor) (?<goal>.+?),? (?<when>${REPEATS})$`,
    "i",
  ),
];
const DIGS = [
  /^(?:dig (?:deep(?:er)? )?into|(?:do|run) (?:some |a )?(?:proper |deep |thorough )?(?:research|deep dive) (?:on|into)) (?<goal>.+?)(?: properly| in depth| thoroughly)?$/i,
  /^(?:research|investigate|look into) (?<goal>.+?) (?:properly|in depth|thoroughly|deeply)$/i,
  /^(?:research|investigate) (?<goal>this|that|it)$/i,
];
const POINTS_BACK =
  /^(?:any of |anything about |anything in )?(?:this|that|it|these|the answer)(?: (?:ever )?(?:changes?|has changed|more|further))?$/i;

export function errandIn(state: RunningState): Errand | undefined {
  const request = state.run.task.trim().replace(/\s+/g, " ").replace(POLITE, "");
  if (request.length > LONGEST) return undefined;
  const reminder = reminderIn(request);
  if (reminder) return { name: "remind", args: reminder };
  const { when, goal: said } =
    [...WATCHES, ...DIGS].map((pattern) => pattern.exec(request)?.groups).find(Boolean) ?? {};
  const goal = said && POINTS_BACK.test(said) ? lastSubject(state) : said;
  if (goal) return when ? { name: "watch", args: { when, goal } } : { name: "start_research", args: { goal } };
  const claim = /^check this claim\b/i.test(request) && lastSubject(state);
  return claim ? { name: "web_search", args: { query: claim } } : undefined;
}

/** The time comes before the "to", or is the earliest part after it that runs to the end. */
export function reminderIn(request: string): { when: string; text: string } | undefined {
  const [, before, after = ""] = /^remind (?:me|us) (?:(.+?),? )??(?:to|that|about|of) (.+)$/i.exec(request) ?? [];
  if (before) return OPENS_A_TIME.test(before) ? { when: before, text: after } : undefined;
  const words = after.split(" ");
  const at = words.findIndex(
    (word, nth) => nth > 0 && !/^\d/.test(word) && OPENS_A_TIME.test(words.slice(nth).join(" ")),
  );
  return at > 0 ? { when: words.slice(at).join(" "), text: words.slice(0, at).join(" ") } : undefined;
}

/** What "this" is: the message that the request replies to, or else the last thing that a person wrote before it. */
function lastSubject({ transcript, run }: RunningState): string | undefined {
  const earlier = transcript.filter(({ seq }) => seq < (run.message ?? 0));
  const quoted = earlier.at(-1)?.isQuoted ? earlier.at(-1)?.message.text.replace(/^.*\n/, "") : undefined;
  const text =
    quoted ??
    earlier.findLast(
      ({ byline }) => byline && byline.bare.text.length > 15 && !/^(?:dig|remind|tell us)\b/i.test(byline.bare.text),
    )?.byline?.bare.text;
  return text && head(text.replace(/\s+/g, " "), 80);
}

export function sendErrand({ seq }: RunningState, errand: Errand): Step {
  return record({ type: "calls", text: "", calls: [{ ...errand, id: `${ID}${seq}` }] });
}

/** The thread has been told what was set up, or why not, so the model has nothing to add. */
export function afterErrand({ run }: RunningState): Step | undefined {
  const result = run.log.findLast(is("result"));
  if (
    !result?.callId.startsWith(ID) ||
    result.origin === "web" ||
    (run.interruptions.length > 0 && run.traits.conversational)
  )
    return undefined;
  const answer =
    result.status === "failed"
      ? result.text.replace(/^Error from \w+: ./, (start) => start.slice(-1).toUpperCase())
      : undefined;
  return { do: "finish", outcome: "answered", answer, composed: true };
}

// A small model answers "remind me on Friday" with "I will", and calls nothing. So code reads the plainest requests itself.
import type { Call } from "../core/messages.ts";
import { record, type Step } from "../core/ports/step.ts";
import { is } from "../core/thread/events.ts";
import type { RunningState } from "../core/thread/state.ts";
import { head } from "../core/tokens.ts";
import { plainRequest, reminderIn } from "./reminders/request.ts";
import { problemWith } from "./schedule/confirm.ts";
import { recurrenceOf } from "./schedule/recurring.ts";

export type Errand = Pick<Call, "name" | "args">;

const ID = "errand_";
const REPEATS = String.raw`(?:(?:every|each) \S+|daily|weekly|monthly|hourly|on \w+days)(?:(?! (?:if|whether|when|about|what|how|for)\b).){0,50}`;
const TELLS =
  "(?:(?:tell|notify|update|ping|alert) (?:me|us)|let (?:me|us) know|check|keep (?:me|us) (?:posted|updated))";
const WATCHES = [
  new RegExp(`^${TELLS} (?<when>${REPEATS}) (?:if|whether|when|about|on|for) (?<goal>.+)$`, "i"),
  new RegExp(`^(?:watch|keep an eye on|monitor) (?<goal>.+?),? (?<when>${REPEATS})$`, "i"),
  // With no word for news, "check if the backup runs daily" is a question.
  new RegExp(
    String.raw`^${TELLS} (?:if|whether|when|about|on|for) (?<goal>.*?\b(?:chang|new|update).*?),? (?<when>${REPEATS})$`,
    "i",
  ),
];
const DIGS = [
  /^(?:dig (?:deep(?:er)? )?into|(?:do|run) (?:some |a )?(?:proper |deep |thorough )?(?:research|deep dive) (?:on|into)) (?<goal>.+?)(?: properly| in depth| thoroughly)?$/i,
  /^(?:research|investigate|look into) (?<goal>.+?) (?:properly|in depth|thoroughly|deeply)$/i,
  /^(?:research|investigate) (?<goal>this|that|it)$/i,
];
export const POINTS_BACK =
  /^(?:any of |anything about |anything in )?(?:this|that|it|these|the answer)(?: (?:ever )?(?:changes?|has changed|more|further))?$/i;
/** The tool explains why these cannot be had, where a small model would promise them. */
const UNEVEN = /^every (?:other|\d+|two|three|four) (?:\w*day|week|month|hour|minute)/i;
const SMALL_TALK = /^(?:thanks?|thx|great|nice|cool|ok|okay|perfect|dig|remind|tell us)\b/i;

export function errandIn(state: RunningState): Errand | undefined {
  const resolved = (said: string): string | undefined => (POINTS_BACK.test(said) ? lastSubject(state) : said);
  const request = plainRequest(state.run.task);
  const { when, goal: said } =
    [...WATCHES, ...DIGS]
      .map((pattern) => pattern.exec(request)?.groups)
      .find((found) => found && (!found.when || isSchedule(found.when))) ?? {};
  const goal = said && resolved(said);
  if (goal) return when ? { name: "watch", args: { when, goal } } : { name: "start_research", args: { goal } };
  const reminder = reminderIn(state.run.task);
  if (reminder) return { name: "remind", args: { ...reminder, text: resolved(reminder.text) ?? reminder.text } };
  const claim = /^check this claim\b/i.test(request) && lastSubject(state);
  return claim ? { name: "web_search", args: { query: claim } } : undefined;
}

function isSchedule(when: string): boolean {
  return UNEVEN.test(when) || !problemWith(() => recurrenceOf(when, "UTC"));
}

/** What "this" is: the message that the request replies to, or else the last thing of substance that a person wrote. */
function lastSubject({ transcript, run }: RunningState): string | undefined {
  const earlier = transcript.filter(({ seq }) => seq < (run.message ?? 0));
  const quoted = earlier.at(-1)?.isQuoted ? earlier.at(-1)?.message.text.replace(/^.*\n/, "") : undefined;
  const written = earlier.flatMap(({ byline }) => byline?.bare.text ?? []);
  const text = quoted ?? written.findLast((one) => one.length > 15 && (one.includes("?") || !SMALL_TALK.test(one)));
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

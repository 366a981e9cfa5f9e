// Splits "remind me on Friday to renew the domain" into its time and its text.
const DAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const MONTH = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w{0,6}`;
const NUMBER = "an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|thirty|half|couple|few";
const OPENS_A_TIME = new RegExp(
  String.raw`^(?:(?:on|at|in|by) (?:the )?(?:\d|(?:${NUMBER}) |noon|midnight|end of|${DAY}|week(?:day|end)s|${MONTH} \d)|(?:every|each|next|this) \w|once a|everyday|tomorrow|tonight|today|daily|weekly|monthly|hourly|weekdays|${DAY}|\d)`,
  "i",
);
const TIME_WORD = String.raw`\d[\w:./-]{0,18}|${NUMBER}|${DAY}s?|${MONTH}|on|at|in|by|of|to(?= ${DAY})|the|and|end|next|this|every|each|other|once|working|(?:sec|second|min|minute|hour|day|weekday|weekend|week|month|year|morning|afternoon|evening|night)s?|tomorrow|tonight|today|noon|midnight|everyday|daily|weekly|monthly|hourly|[ap]\.?m\.?|o['’]clock`;
const ZONE = String.raw`(?:(?!(?:to|that|about|of) )\S+ ){1,2}time|[a-z]{1,3}t|utc\S{0,6}|\w+/\S+`;
const IS_A_TIME = new RegExp(`^(?:${TIME_WORD})(?:,? (?:${TIME_WORD}))*(?: (?:${ZONE}))?$`, "i");
const HAS_AN_HOUR = /\bat\b|\d[:ap]|noon|night|morning|evening|hour|min/i;
/** "Remind me about the call on Monday" may ask about the past. These cannot. */
const IS_AHEAD = /^(?:tomorrow|tonight|in|next|every|each)\b/i;
const JOINT = /,? (to|that|about|of) /gi;
const POLITE =
  /^(?:(?:please|can you|could you|would you|hey|ok),? )+|(?:,? please|[,.!?] (?:thanks|thank you))?[.!?]*$/gi;
const LONGEST = 600;

export interface ReminderRequest {
  when: string;
  text: string;
}

/** A request without its courtesies, or nothing when it is too long to be a plain one. */
export function plainRequest(text: string): string {
  return text.length > LONGEST ? "" : text.trim().replace(/\s+/g, " ").replace(POLITE, "");
}

/** Reads what follows "remind me". With `meant`, that was a command, and so is no question. */
export function splitReminder(words: string, meant = false): ReminderRequest | undefined {
  const splits = [...` ${words}`.matchAll(JOINT)].map(({ 0: joint, 1: word = "", index }) => ({
    word: word.toLowerCase(),
    when: words.slice(0, Math.max(index - 1, 0)),
    text: words.slice(index + joint.length - 1),
  }));
  const [first] = splits;
  if (!first) return undefined;
  if (!first.when) {
    const found = trailingTime(first.text);
    const ahead = first.word === "about" && IS_AHEAD.test(found?.when ?? "") && !/ for$/.test(found?.text ?? "");
    return meant || ahead || first.word === "to" || first.word === "that" ? found : undefined;
  }
  if (!OPENS_A_TIME.test(first.when)) return undefined;
  const { when, text } = splits.findLast((split) => IS_A_TIME.test(split.when)) ?? first;
  // The hour stays in the text too, since in "to book a table at 7" it is part of what to do.
  const hour = HAS_AN_HOUR.test(when) ? undefined : trailingTime(text);
  return hour && /^at /i.test(hour.when) ? { when: `${when} ${hour.when}`, text } : { when, text };
}

export function reminderIn(request: string): ReminderRequest | undefined {
  const [, words] =
    /^(?:(?:remind|ping|nudge) (?:me|us)|set (?:me |us )?a reminder(?: for)?) (.+)$/i.exec(plainRequest(request)) ?? [];
  return words ? splitReminder(words) : undefined;
}

/** The longest end of a text that is nothing but a time. */
function trailingTime(text: string): ReminderRequest | undefined {
  const words = text.split(" ");
  const isTime = (end: string): boolean => !/^\d/.test(end) && OPENS_A_TIME.test(end) && IS_A_TIME.test(end);
  const at = words.findIndex((_, nth) => nth > 0 && isTime(words.slice(nth).join(" ")));
  return at > 0 ? { when: words.slice(at).join(" "), text: words.slice(0, at).join(" ") } : undefined;
}

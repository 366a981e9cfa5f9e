// Tells from an English request whether it is about the team's own chat or files. A small model rarely thinks to look there.
import { keywordsOf } from "./terms.ts";

const CHAT_LINK =
  /https:\/\/(?:(?:\w+\.)?discord(?:app)?\.com\/channels|[\w.-]+\.slack\.com\/archives)\/[^\s<>()]*[\w]/;
const RECAP =
  /\bcatch (?:me|us) up\b|\bwhat (?:did|have) (?:I|we) miss|\b(?:summari[sz]e|sum up|recap|what(?:'s| has)? happened (?:in|on)) (?:(?:this|the) (?:channel|chat)\b|#\S)|\bwhat(?:'s| has)? happened (?:here|since|today|yesterday|this week)\s*\S{0,12}$/i;
const RECALL =
  /\b(?:did|didn't|have|haven't|had) (?:we|the team|anyone|anybody|someone)\b|\b(?:we|the team) (?:decided|agreed|chose|settled|discussed|said)\b|\bwhat was (?:decided|agreed)\b|\bwho (?:here|on (?:the|our) team)\b|\b(?:what|when|where|who|which)(?:'s| \w+){1,2} our\b|\bin (?:(?:the|our|this) (?:chat|channel)\b|#\S)/i;
const EARLIER_WORK =
  /\b(?:(?:the|your|our|team) library|(?:another|other|earlier) thread|(?:we|I|you) (?:\w+ )?(?:gave|shared|sent|uploaded|attached|found|researched)|(?:file|document|contract|report|deck|slides|spreadsheet|pdf)s? from)\b/i;
const SETTLES =
  /\b(?:decided|decision:|agreed|settled|approved|(?:let['’]s|we['’]ll|we will|we['’]re) go(?:ing)? with|we (?:chose|picked))|, final\b|\bit is\.|\bthat['’]s final\b/i;
const MAYBE_OURS = /\b(?:our|channel|catch up)\b|#\p{L}/iu;
/** The words with which people ask about the chat. The messages that they are after seldom have them. */
const ASKING = new Set(
  `about agree agreed anybody anyone ask asked channel chat choose chose decide decided decision discuss discussed end ever
  find going here i last mention mentioned me my our please remember remind said say settle settled so someone talk talked
  team tell up us use we week you`.split(/\s+/),
);

export function chatLinkIn(request: string): string | undefined {
  return CHAT_LINK.exec(request)?.[0];
}

export function asksForRecap(request: string): boolean {
  return RECAP.test(request.slice(0, 500).replace(/[?.!\s]+$/, ""));
}

export function asksWhatTeamKnows(request: string): boolean {
  return RECALL.test(request.slice(0, 500)) || EARLIER_WORK.test(request.slice(0, 500));
}

export function isAboutTeam(request: string): boolean {
  return (
    Boolean(chatLinkIn(request)) || asksForRecap(request) || asksWhatTeamKnows(request) || MAYBE_OURS.test(request)
  );
}

/** What a question is about: "pricing", in "what did we decide about pricing?". */
export function topicOf(question: string): string[] {
  const words = [...new Set(keywordsOf(question))].filter((word) => word.length > 1 || /\P{ASCII}|\d/u.test(word));
  const topic = words.filter((word) => !ASKING.has(word));
  return topic.length > 0 ? topic : words;
}

/** Whether a message reads as the end of a matter. */
export function settles(message: string): boolean {
  return SETTLES.test(message) && !/\?\s*$/.test(message);
}

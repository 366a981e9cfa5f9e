// Tells from an English request whether it is about the team's own chat or files. A small model rarely thinks to look there.
import { keywordsOf } from "./terms.ts";

const CHAT_LINK =
  /https:\/\/(?:(?:\w+\.)?discord(?:app)?\.com\/channels|[\w.-]+\.slack\.com\/archives)\/[^\s<>()]*[\w]/;
const LATELY = "(?:since|today|yesterday|this (?:morning|week)|last week|the (?:last|past) )";
const HERE = String.raw`(?:(?:this|the) (?:channel|chat)\b|#\S)`;
const RECAP = new RegExp(
  String.raw`\bcatch (?:me|us) up(?:$|,? please| here|(?: on)? ${LATELY}| on ${HERE})|\bwhat (?:did|have) (?:I|we) miss(?:ed)?(?:$| here| ${LATELY}| in ${HERE})|\b(?:summari[sz]e|sum up|recap|happened (?:in|on)) ${HERE}|\bhappened here\b`,
  "i",
);
const SETTLED =
  "(?:decided?|agreed?|cho(?:o?se|sen)|settled?|discuss(?:ed)?|pick(?:ed)?|sa(?:y|id)|talk(?:ed)?|mention(?:ed)?|end(?:ed)? up|go with|tr(?:y|ied))";
const RECALL = new RegExp(
  String.raw`\b(?:we|the team|any(?:one|body) here) (?:ever |finally |already )?${SETTLED}\b(?<=\b(?:did|didn't|have|haven't|had|has|what|which|when|where|why)\b.{0,60})|\bwhat was (?:decided|agreed)\b|\bwho (?:here|on (?:the|our) team)\b|\b(?:what|when|where|who|which)(?:'s| is| was| are| were) our\b(?! (?:solar|galaxy|sun|planet|universe))|\bin (?:(?:the|our|this) (?:chat|channel)\b|#\p{L})`,
  "iu",
);
const EARLIER_WORK =
  /\b(?:(?:your|our|team) library|(?:another|other|earlier) thread|we (?:\w+ )?(?:gave|sent) you|(?:file|document|contract|report|deck|slides|spreadsheet|pdf)s? (?:from|we shared) (?:last|yesterday|earlier|the other|\w+day\b))/i;
const SETTLES =
  /\b(?:decided|decision:|agreed|settled|approved|(?:let['’]s|we['’]ll|we will|we['’]re) go(?:ing)? with|we (?:chose|picked))|, final\b|\bso \S+ it is\b|\bthat['’]s final\b/i;
const UNSETTLES =
  /\b(?:not|never|nothing|nobody|yet|if|once|until|unless|whether|maybe|should|needs?|must)\b|n['’]t\b|\?\s*$/i;
const MAYBE_OURS = /\b(?:our|channel|catch (?:me |us )?up|(?:did|have) we)\b|#\p{L}/iu;
/** The words with which people ask about the chat. The messages that they are after seldom have them. */
const ASKING = new Set(
  `about again agree agreed anybody anyone anything ask asked channel chat choose chose decide decided decision discuss discussed end ever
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

/** What a question is about: "pricing", in "what did we decide about pricing?". There may be nothing. */
export function topicOf(question: string): string[] {
  const words = [...new Set(keywordsOf(question))].filter((word) => word.length > 1 || /\P{ASCII}|\d/u.test(word));
  return words.filter((word) => !ASKING.has(word));
}

/** Whether a message reads as the end of a matter. */
export function settles(message: string): boolean {
  return message.split(/(?<=[.!?])\s/).some((sentence) => SETTLES.test(sentence) && !UNSETTLES.test(sentence));
}

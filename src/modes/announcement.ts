import { sentencesOf } from "../markdown/sentences.ts";

const INTENT = String.raw`\b(?:I(?:['’]ll|['’]m going to| will| would need to| need to| should| must| am going to)|let(?: me|['’]s| us)|we(?:['’]ll| will| need to))`;
const LOOKING = String.raw`(?:search|look(?: \w{1,9})? (?:up|for|into|at)|check|find|research|verify|read|fetch|calculate|compute|gather|(?:use|call|run|perform|conduct|do) (?:\S{1,20} ){0,3}?\S{0,20}(?:search|tool|function))`;
const ANNOUNCES = new RegExp(
  String.raw`${INTENT} (?:\w{1,12},? ){0,3}?${LOOKING}|^(?:searching|checking|looking (?:up|for))\b`,
  "i",
);
const FILLER =
  /^(?:sure|ok(?:ay)?|certainly|of course|good question|(?:just )?(?:one|a) (?:moment|second)|please (?:wait|hold)|hold on)\b/i;
const OFFER = /\b(?:if you|would you|do you want|should you|let me know|once you|when you)\b/i;

function announces(sentence: string): boolean {
  return ANNOUNCES.test(sentence) && !OFFER.test(sentence);
}

/** Whether a text does nothing but say that the model is about to look something up. */
export function isAnnouncement(text: string): boolean {
  const sentences = sentencesOf(text).map((one) => one.text);
  return sentences.some(announces) && sentences.every((one) => announces(one) || FILLER.test(one));
}

/** Whether a text breaks off by saying that the model is about to look something up. */
export function endsInAnnouncement(text: string): boolean {
  const last = sentencesOf(text).findLast((one) => !FILLER.test(one.text));
  return last !== undefined && announces(last.text);
}

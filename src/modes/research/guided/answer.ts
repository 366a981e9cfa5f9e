// Answers one question. The model answers from a few sentences, and code checks and records the result.
import { z } from "zod";
import { missingFrom } from "../../../citations/claims/details.ts";
import { type ModelStep, record, type Step } from "../../../core/ports/step.ts";
import { type DriverEvent, type EventOf, is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { type Quote, supportFor } from "../../../documents/support.ts";
import { keywordsOf, namesIn, termsOf } from "../../../documents/terms.ts";
import { sentencesOf } from "../../../markdown/sentences.ts";
import { jsonIn, judgement } from "../../judgement.ts";
import type { Agenda, Question } from "../events.ts";
import { overlap, standing } from "../findings.ts";
import { conflictWith, evidenceFor, listed } from "./evidence.ts";
import { isOnTheWeb, queriesOf, searchFailed } from "./search.ts";

const MOST_TRIES = 3;
const NO_ANSWER =
  /^\W*(?:$|none\b|n\/a)|\bunknown\b|\bno information\b|(?:\bnot|n't) (?:\w+ ){0,2}(?:stated?|mention|specif|determined)/i;
/** "SSO is not available on the free plan" is an answer. The same words about the sources, or by themselves, are none. */
const NOT_IN_SOURCES =
  /(?:\bnot|n't) (?:\w+ ){0,2}(?:given?|provided?|available|found)(?:\W*$|\b(?=.*\b(?:sources?|texts?|information|details?|context|answer)\b)|\b(?<=\b(?:sources?|texts?|information|details?|context|answer)\b.*))/i;
/** The model's own references to its sources mean nothing to a reader. */
const SENTENCE_NUMBERS =
  /,? ?(?:(?:as (?:stated|mentioned|shown) in|according to) (?:source|sentence)s? #?\(?\d{1,2}\)?,?|\((?:sentence |source )?\d{1,2}\)|\[\d{1,2}\])/gi;

const readingShape = z.object({ answer: z.string() });
const missingShape = z.object({ search: z.string() });

export function answerStep(state: RunningState, agenda: Agenda, question: Question): Step {
  const { log, message } = state.run;
  const replies = log.slice(log.lastIndexOf(agenda)).filter(is("reply"));
  const [reading, missing] = ["read", "missing"].map((one) => replies.find(({ purpose }) => purpose === one));
  const settle = (change: Partial<Question>, ...events: DriverEvent[]): Step => {
    const settled = { ...question, cycle: undefined, shown: undefined, tries: question.tries + 1, ...change };
    return record(...events, {
      ...agenda,
      questions: agenda.questions.map((one) => (one === question ? settled : one)),
    });
  };

  const shown = evidenceFor(state, question);
  const asked = wordingOf(question, agenda);
  if (shown.length > 0 && !reading) return askToRead(state, asked, shown, question);
  const { answer: written = "" } = (reading && jsonIn(reading, readingShape)) ?? {};
  const answer = sentencesOf(written.replace(SENTENCE_NUMBERS, ""))
    .slice(0, 2)
    .map(({ text }) => text)
    .join(" ");
  const quotes = supportFor(state.sources, question.text, "", shown);
  // Sentences that name each other are the best support. Failing that, the closest ones may tie the answer to the question.
  const support = [question.quotes, quotes]
    .map((leads) => supportFor(state.sources, question.text, answer, shown, leads))
    .find((some) => isGrounded(answer, question.text, listed(state, some)));
  if (support && !NO_ANSWER.test(answer) && !NOT_IN_SOURCES.test(answer)) {
    const findings = findingsFor(state, question, support, answer);
    return settle({ status: "answered", answer, finding: findings[0]?.number }, ...findings);
  }

  const exhausted = question.tries + 1 >= MOST_TRIES || (question.tries > 0 && shown.length === 0);
  if (exhausted || message === undefined || searchFailed(state)) return settle({ status: "unanswered" });
  const isPublic = ({ source }: Quote): boolean => isOnTheWeb(state, source);
  if (!missing) return askWhatIsMissing(state, asked, shown.filter(isPublic), question);
  const search = head(jsonIn(missing, missingShape)?.search.trim() ?? "", 40);
  const fresh = search && !queriesOf(log).includes(search);
  return settle(
    fresh ? { quotes, shown: question.cell ? undefined : shown, missing: search } : { status: "unanswered", quotes },
  );
}

function wordingOf({ text, cell, dispute }: Question, { steering }: Agenda): string {
  const remarks = [
    ...(cell ? [] : steering),
    dispute?.reason && `An earlier answer was disputed: ${head(dispute.reason, 60)}`,
  ];
  const remark = remarks.filter(Boolean).join(" ");
  return `${cell ? `What is the ${cell.aspect} of ${cell.subject}?` : text}${remark && ` (${remark})`}`;
}

function askToRead(state: RunningState, asked: string, shown: Quote[], question: Question): ModelStep {
  return judgement("read", withSources(state, asked, shown), readingShape, 200, formFor(question));
}

/** It starts as the reading did, so that a local model does not read the sources again. */
function askWhatIsMissing(state: RunningState, asked: string, shown: Quote[], question: Question): ModelStep {
  const request = `A fact is still missing. This time reply in JSON: {"search": "a few keywords to search the web for it"}`;
  return judgement("missing", `${withSources(state, asked, shown)}\n${request}`, missingShape, 60, formFor(question));
}

/** This goes in the system prompt, so that a local model does not read it again for the next question. */
function formFor({ cell }: Question): string {
  const length = cell ? "in a few words, with any unit" : "in one short sentence";
  return `Reply in JSON: {"answer": "the answer ${length}, or unknown"}`;
}

/** The question also comes first, because a small model reads better when it knows what to look for. */
function withSources(state: RunningState, question: string, shown: Quote[]): string {
  const asked = `Question: ${question}`;
  return (shown.length > 0 ? [asked, listed(state, shown), asked] : [asked]).join("\n\n");
}

/** An answer is accepted only if its evidence names what was asked about, and holds every name and number that it adds. */
function isGrounded(answer: string, question: string, evidence: string): boolean {
  const [names, terms] = [namesIn(question), termsOf(evidence)];
  if (!evidence || (names.length > 0 && !names.some((name) => [...termsOf(name)].some((term) => terms.has(term)))))
    return false;
  // The check never counts a sentence's first word as a name, so a one-word answer is put inside a sentence.
  const missing = missingFrom(answer.includes(" ") ? answer : `It is ${answer}`, `${question}\n${evidence}`);
  const letters = (text: string): string =>
    text
      .normalize("NFKD")
      .toLowerCase()
      .replace(/[^\p{Ll}\p{Lo}]/gu, "");
  // A name may be spelled without its marks and spaces.
  return missing.every((detail) => !/\d/.test(detail) && letters(evidence).includes(letters(detail)));
}

/** The events that record an answer as a finding, one for each quote, followed by any finding that conflicts with it. */
function findingsFor(state: RunningState, question: Question, quotes: Quote[], answer: string): EventOf<"finding">[] {
  const { findings } = state.research;
  const claim = claimOf(question, answer);
  const disputed = question.dispute?.finding;
  const earlier = standing(findings).filter((one) => one.question === question.text || one.number === disputed);
  const same = earlier.find((one) => agree(one.claim.replace(question.text, ""), claim.replace(question.text, "")));
  const outdated = earlier
    .filter((one) => one !== same)
    .find(
      ({ number, evidence }) =>
        number === disputed || (!same && evidence.every((old) => quotes.some(({ source }) => source === old.source))),
    );
  const number = same?.number ?? findings.length + 1;
  const common = { type: "finding", question: question.text } as const;
  const events = quotes.map((quote) => ({
    ...common,
    number,
    claim,
    ...quote,
    supersedes: outdated?.number,
  }));
  const other = !same && conflictWith(state, question, answer, quotes);
  return other
    ? [...events, { ...common, number: number + 1, claim: other.quote, ...other, contradicts: number }]
    : events;
}

/** A finding is read far from its question, so an answer such as "1988" takes the question along. */
function claimOf({ text, cell }: Question, answer: string): string {
  if (cell) return `${cell.subject}, ${cell.aspect}: ${answer}`;
  const asked = termsOf(text);
  const repeated = [...termsOf(answer)].filter((term) => asked.has(term));
  return repeated.length >= Math.min(asked.size, 2) ? answer : leadOf(text) + answer;
}

export function leadOf(question: string): string {
  return `${question}${/\p{P}$/u.test(question) ? "" : ":"} `;
}

/** Two answers to one question agree when the later brings no other name or figure, and few other words. */
function agree(earlier: string, later: string): boolean {
  const figures = (text: string): string[] => keywordsOf(text).filter((word) => /\d|^(?:no|not|never)$/.test(word));
  const sameFigures = figures(later).every((figure) => figures(earlier).includes(figure));
  return sameFigures && missingFrom(later, earlier).length === 0 && overlap(keywordsOf(later), earlier) > 0.75;
}

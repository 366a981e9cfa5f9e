// The brief as a document to send on. Code puts it together from the thread, and calls no model.
import { sourceList, withoutSourceList } from "../../citations/review.ts";
import { citedIn, proseOf } from "../../citations/syntax.ts";
import type { Entry, EventOf } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { citationsOf } from "../../documents/support.ts";
import { parse } from "../../markdown/parse.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { CAVEAT, conflictLines, disputeLines, openQuestions } from "./brief.ts";
import { disputesOf, type Finding, standing } from "./findings.ts";
import { recheckOf } from "./votes.ts";

const RESEARCH = ["research", "nonstop", "watch"];
/** The parts that code adds to a report. The brief has them in full, and as they now stand. */
const APPENDIX = /^\*\*(?:Conflicts|Disputes)\*\*$/m;
const SECTION = /^\*\*[^*\n]+\*\*(?:\n|$)/;

export interface BriefDocument {
  request: string;
  markdown: string;
}

interface Inquiry extends Omit<BriefDocument, "markdown"> {
  isResearch: boolean;
  answer?: EventOf<"answer">;
  answeredAt?: number;
}

/** `entries` are those since the thread was last cleared. With no finding and no answer, there is no document. */
export function briefDocument(state: ThreadState, entries: Entry[]): BriefDocument | undefined {
  const inquiries = inquiriesIn(entries, state.research.findings);
  const findings = standing(state.research.findings);
  const inquiry = inquiries.findLast(({ isResearch }) => isResearch) ?? inquiries.findLast(({ answer }) => answer);
  if (!inquiry || (!inquiry.answer && findings.length === 0)) return undefined;

  const open = openQuestions(entries.map(({ event }) => event)).map((question) => `- ${escapeMarkdown(question)}`);
  const sections = {
    Corrections: correctionsTo(inquiry, state).join("\n"),
    ...answerSections(inquiry.answer),
    Findings: findings.length > 0 ? [...findings.map(findingText), `*${CAVEAT}*`].join("\n\n") : "",
    Conflicts: conflictLines(state).join("\n"),
    Disputes: disputeLines(state).join("\n"),
    "Open questions": [...new Set(open)].join("\n"),
  };
  // A footnote inside a quotation is escaped, and is not a citation of this thread's.
  const cited = citedIn(proseOf(Object.values(sections).join("\n").replace(/\\\[/g, "")), state.sources);
  const markdown = Object.entries({ ...sections, Sources: sourceList(cited) })
    .flatMap(([heading, text]) => (text ? `## ${heading}\n\n${text}` : []))
    .join("\n\n");
  return { request: inquiry.request, markdown };
}

/** What people have asked for, each with the answer that ended its run. A watch's later runs and a dispute's only amend it. */
function inquiriesIn(entries: Entry[], findings: Finding[]): Inquiry[] {
  const requests = new Map<number, string>();
  for (const [at, { seq, event }] of entries.entries()) {
    const before = entries[at - 1]?.event;
    const disputed = before?.type === "vote" ? findings[before.finding - 1] : undefined;
    if (event.type === "message" && !(disputed && recheckOf(disputed) === event.text)) requests.set(seq, event.text);
  }
  const inquiries: Inquiry[] = [];
  let current: Inquiry | undefined;
  for (const [at, { seq, event }] of entries.entries()) {
    if (event.type === "run") {
      const request = requests.get(event.message ?? 0);
      current = request ? { request, isResearch: RESEARCH.includes(event.mode) } : undefined;
      if (current) inquiries.push(current);
    }
    // A paused run may be resumed after others have come and gone.
    if (event.type === "resume") current = inquiries.findLast(({ answer }) => !answer);
    const next = entries[at + 1]?.event;
    if (current && event.type === "answer" && next?.type === "finished" && next.outcome !== "paused")
      Object.assign(current, { answer: event, answeredAt: seq });
  }
  return inquiries;
}

/** The findings that were replaced after the answer was written, and so may be wrong in it. */
function correctionsTo({ answeredAt = Infinity }: Inquiry, { research: { findings } }: ThreadState): string[] {
  return findings.flatMap((finding) => {
    const { claim, supersededBy = 0 } = finding;
    const now = findings[supersededBy - 1];
    if (!now || [now, ...disputesOf(finding)].every(({ seq }) => seq < answeredAt)) return [];
    return `- ${escapeMarkdown(now.claim)} ${citationsOf(now.evidence)} This replaces “${escapeMarkdown(claim)}”, on which the answer below was written.`;
  });
}

/** A table that code made is the comparison. One that the model wrote stays where it is, under the model's headings. */
function answerSections(answer?: EventOf<"answer">): Record<string, string> {
  if (!answer) return { Answer: "The research has not reached an answer yet. These are its findings so far." };
  const text = withoutSourceList(answer.text);
  if (answer.composed) {
    const blocks = parse(text);
    const end = blocks.findIndex(({ type, raw }) => type === "table" || SECTION.test(raw));
    const opening = blocks.slice(0, end < 0 ? undefined : end).map(({ raw }) => raw);
    const table = blocks.find(({ type }) => type === "table")?.raw ?? "";
    return { Answer: opening.join("").trim(), Comparison: table.replace(/^.*/, withCapitals).trim() };
  }
  const blocks = parse(text.split(APPENDIX)[0] ?? "");
  const written = blocks.map((token) => (token.type === "heading" ? `### ${token.text}\n\n` : token.raw));
  return { Answer: written.join("").trim() };
}

function withCapitals(header: string): string {
  return header.replace(/(?<=\| )\p{Ll}(?!\S*\p{Lu})/gu, (first) => first.toUpperCase());
}

function findingText(finding: Finding): string {
  const { number, claim, evidence, votes } = finding;
  const backers = [...votes.values()].flatMap(({ disputed, by }) => (disputed ? [] : escapeMarkdown(by.name)));
  const verdicts = [
    backers.length > 0 && `*Confirmed by ${backers.join(", ")}.*`,
    disputesOf(finding).length > 0 && "**Disputed.**",
  ];
  const line = (text: string): string => escapeMarkdown(text.replace(/\s+/g, " "));
  const quotes = evidence.map(({ quote, source }) => `> “${line(quote)}” [${source}]`);
  const heading = [`**#${number}**`, line(claim), citationsOf(evidence), ...verdicts].filter(Boolean).join(" ");
  return `${heading}\n\n${quotes.join("\n>\n")}`;
}

import { sourceList } from "../../citations/review.ts";
import { type Event, is } from "../../core/thread/events.ts";
import type { ThreadState } from "../../core/thread/state.ts";
import { citationsOf, type Quote } from "../../documents/support.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { disputesOf, disputeText, type Finding, standing } from "./findings.ts";
import { latestNote } from "./state.ts";

/** What fits in one message on every platform, beside a heading. */
const SUMMARY_CHARS = 1500;
export const CAVEAT = "Code found each quote in its source. That does not make a claim true.";

/** The one message that a thread keeps up to date: the latest findings, and what people think of them. */
export function summaryOf(all: Finding[]): string {
  const findings = standing(all);
  const lines: string[] = [];
  let charsLeft = SUMMARY_CHARS;
  for (const finding of findings.toReversed()) {
    const line = lineOf(finding, 160);
    charsLeft -= line.length;
    if (charsLeft < 0) break;
    lines.unshift(line);
  }
  const hidden = findings.length - lines.length;
  const more = hidden > 0 ? [`\nMention me with \`brief\` for these and the ${hidden} before them.`] : [];
  return [`📌 **Findings so far: ${findings.length}**`, ...lines, ...more].join("\n");
}

/** The whole brief, as Markdown. `events` are the thread's events since it was last cleared. */
export function briefOf(state: ThreadState, events: Event[]): string {
  const findings = standing(state.research.findings);
  const cited = new Set(findings.flatMap(({ evidence }) => evidence.map(({ source }) => source)));
  const sections = {
    Findings: findings.flatMap((finding) => [lineOf(finding), ...finding.evidence.map((one) => `  ${quoteLine(one)}`)]),
    Conflicts: [...conflictLines(state), ...disputeLines(state)],
    "Open questions": openQuestions(events).map((question) => `- ${escapeMarkdown(question)}`),
    Sources: [sourceList(state.sources.filter(({ number }) => cited.has(number)))],
  };
  const body = Object.entries(sections).map(([name, lines]) => `## ${name}\n${lines.join("\n") || "None."}`);
  return [...body, CAVEAT].join("\n\n");
}

/** A part of a report, unless it is empty. */
export function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? [`**${heading}**\n${lines.join("\n")}`] : [];
}

/** The parts of a report that code writes in either style. */
export function disagreements(state: ThreadState): string[] {
  return [...section("Conflicts", conflictLines(state)), ...section("Disputes", disputeLines(state))];
}

export function quoteLine({ quote, source }: Quote): string {
  return `- “${escapeMarkdown(quote)}” [${source}]`;
}

export function conflictLines({ research: { findings }, sources }: ThreadState): string[] {
  const side = ({ number, claim, evidence }: Finding): string => {
    const date = evidence.map(({ source }) => sources[source - 1]?.date).find(Boolean);
    return `  - ${escapeMarkdown(claim)} ${citationsOf(evidence)} (#${number}, ${date ?? "undated"})`;
  };
  return standing(findings).flatMap((finding) => {
    const other = findings[(finding.contradicts ?? 0) - 1];
    return other && !other.supersededBy
      ? [`- #${finding.number} contradicts #${other.number}.`, side(finding), side(other)]
      : [];
  });
}

export function disputeLines({ research: { findings } }: ThreadState): string[] {
  return findings.flatMap((finding) => {
    const outcome = finding.supersededBy ? ` (now replaced by #${finding.supersededBy})` : "";
    return disputesOf(finding).map((vote) => `- ${escapeMarkdown(disputeText(vote))}${outcome}`);
  });
}

function lineOf(finding: Finding, chars = Number.POSITIVE_INFINITY): string {
  const { number, claim, evidence, votes } = finding;
  const against = disputesOf(finding).length;
  const tally = [votes.size > against && ` 👍 ${votes.size - against}`, against > 0 && " 👎 disputed"].filter(Boolean);
  const shown = claim.length > chars ? `${[...claim].slice(0, chars).join("")}…` : claim;
  return `- **#${number}** ${escapeMarkdown(shown)} ${citationsOf(evidence)}${tally.join("")}`;
}

/** The questions left in the agenda or in the latest cycle's note, and those put to the team that nobody answered. */
export function openQuestions(events: Event[]): string[] {
  const sentences = latestNote(events)?.split(/(?<=[.!?:])\s|\n/) ?? [];
  const talk = events.filter((event) => event.type === "unanswered" || (event.type === "said" && event.asks));
  const ignored = talk.flatMap((event, index) =>
    event.type === "said" && talk[index + 1]?.type === "unanswered" ? event.text : [],
  );
  const agendas = events.filter(is("agenda"));
  // An agenda of nothing but disputes adds to the one before it.
  const since = agendas.slice(
    Math.max(
      agendas.findLastIndex(({ questions }) => questions.some((one) => !one.dispute)),
      0,
    ),
  );
  const latest = new Map(since.flatMap(({ questions }) => questions.map((one) => [one.text, one] as const)));
  const unsettled = [...latest.values()].filter(({ status }) => status !== "answered");
  return [
    ...unsettled.map(({ text }) => text),
    ...sentences.filter((sentence) => sentence.endsWith("?")),
    ...ignored,
  ].map((text) => text.replace(/^[\s*-]+/, ""));
}

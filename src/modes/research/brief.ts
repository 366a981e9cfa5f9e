import { sourceList } from "../../citations/review.ts";
import type { Event } from "../../core/events.ts";
import type { ThreadState } from "../../core/state.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { disputesOf, disputeText, type Finding } from "./findings.ts";
import { latestNote } from "./state.ts";

/** What fits in one message on every platform, beside a heading. */
const SUMMARY_CHARS = 1500;

/** The one message that a thread keeps up to date: the latest findings, and what people think of them. */
export function summaryOf(findings: Finding[], status: string): string {
  const lines: string[] = [];
  let room = SUMMARY_CHARS;
  for (const finding of findings.toReversed()) {
    const line = lineOf(finding, 160);
    room -= line.length;
    if (room < 0) break;
    lines.unshift(line);
  }
  const hidden = findings.length - lines.length;
  const more = hidden > 0 ? [`\nMention me with \`brief\` for these and the ${hidden} before them.`] : [];
  return [`📌 **Findings so far: ${findings.length}** (${status})`, ...lines, ...more].join("\n");
}

/** Everything, as Markdown. `events` are the thread's since it was last cleared. */
export function briefOf({ research: { findings }, sources }: ThreadState, events: Event[]): string {
  const cited = new Set(findings.flatMap(({ evidence }) => evidence.map(({ source }) => source)));
  const sections = {
    Findings: findings.flatMap((finding) => [
      lineOf(finding),
      ...finding.evidence.map(({ quote, source }) => `  - “${escapeMarkdown(quote)}” [${source}]`),
    ]),
    Conflicts: findings.flatMap((finding) => [
      ...(finding.contradicts ? [`- #${finding.number} contradicts #${finding.contradicts}.`] : []),
      ...disputesOf(finding).map((vote) => `- ${escapeMarkdown(disputeText(vote))}`),
    ]),
    "Open questions": openQuestions(events).map((question) => `- ${escapeMarkdown(question)}`),
    Sources: [sourceList(sources.filter(({ number }) => cited.has(number)))],
  };
  const body = Object.entries(sections).map(([name, lines]) => `## ${name}\n${lines.join("\n") || "None."}`);
  return [...body, "Code found each quote in its source. That does not make a claim true."].join("\n\n");
}

function lineOf(finding: Finding, chars = Number.POSITIVE_INFINITY): string {
  const { number, claim, evidence, votes } = finding;
  const against = disputesOf(finding).length;
  const cited = [...new Set(evidence.map(({ source }) => `[${source}]`))].join("");
  const tally = [votes.size > against && ` 👍 ${votes.size - against}`, against > 0 && " 👎 disputed"].filter(Boolean);
  const shown = claim.length > chars ? `${[...claim].slice(0, chars).join("")}…` : claim;
  return `- **#${number}** ${escapeMarkdown(shown)} ${cited}${tally.join("")}`;
}

/** Those in the latest cycle's note, and those put to the team that nobody answered. */
function openQuestions(events: Event[]): string[] {
  const sentences = latestNote(events)?.split(/(?<=[.!?:])\s|\n/) ?? [];
  const talk = events.filter((event) => event.type === "unanswered" || (event.type === "said" && event.asks));
  const ignored = talk.flatMap((event, index) =>
    event.type === "said" && talk[index + 1]?.type === "unanswered" ? event.text : [],
  );
  return [...sentences.filter((sentence) => sentence.endsWith("?")), ...ignored].map((text) =>
    text.replace(/^[\s*-]+/, ""),
  );
}

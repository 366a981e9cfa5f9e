import { is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { disputesOf, disputeText, type Finding, findingsDigest } from "../findings.ts";
import { latestNote } from "../state.ts";
import { heardFromTeam } from "../team.ts";

export const BRIEF = [
  "With /research GOAL, people have you research in cycles, and can steer you or dispute a finding meanwhile. With /watch they have that repeated on a schedule. Good research, on a plain question too:",
  "- Split the question into the facts that would settle it, and search for each.",
  "- Prefer primary and recent sources, note each one's date, and read the page behind a passage that matters.",
  "- Look for what contradicts your answer. Where sources disagree, give both sides with their dates.",
  "- Stop when the question is answered, or when further searches bring nothing new.",
].join("\n");
export const NOTE =
  "This cycle is over. Write a short note to yourself: what you learned, what to try next, and the open questions.";
export const SAY_WHAT_WAS_KNOWN =
  "If you use a source from the team's library or chat, say that the team already knew it.";
const BUILD_ON_TEAM =
  "Begin with what the team's library and chat gave above: record what bears on the goal, and search the web for the rest.";
const METHOD =
  "Use web_search and read_page, and save each fact with record_finding. A reply with no call is your note for the next cycle. Call stop when the goal is met: you are asked for the report after that.";
const REPORT =
  "Write your report on the goal. Open with the answer, in a sentence or two, under no heading. Then give the evidence, a table if things are compared, and what is still open. Code adds the recorded conflicts, the disputes and the list of sources.";
const NEWS_ONLY =
  "This goal is researched on a schedule. Record only what is new or changed, and name any finding that it contradicts.";

/** With nothing to read yet, a small model makes up an address unless it is told to search. */
export function goOn({ sources }: RunningState): string {
  return sources.length > 0 ? "Go on: make your next call." : "Go on: call web_search now, with a query.";
}

/** The instruction that opens a cycle. Any new disputes come first in it. */
export function reflection(state: RunningState): string {
  const { run, historyLimit } = state;
  const { findings, reflectedAt } = state.research;
  const disputes = findings.flatMap((finding) =>
    disputesOf(finding)
      .filter(({ seq }) => seq > reflectedAt)
      .map((vote) => `First, check "${finding.claim}" again. ${disputeText(vote)}`),
  );
  const note = latestNote(run.log);
  const lines = [
    head(disputes.join("\n"), historyLimit * 0.15),
    `Research cycle ${run.log.findLast(is("cycle"))?.number}. The goal: ${head(run.task, 200)}`,
    run.mode === "watch" && NEWS_ONLY,
    run.steps === 0 && findings.length > 0 && `Already recorded:\n${findingsDigest(findings, historyLimit * 0.2)}`,
    note && `Your note from the last cycle: ${head(note, 200)}`,
    run.steps === 0 && heardFromTeam(state) && BUILD_ON_TEAM,
    METHOD,
    "In two sentences, say what is known and what you will look up. Then make your first calls.",
  ];
  return lines.filter(Boolean).join("\n");
}

export function reportOn(findings: Finding[], historyLimit: number, onlyNews: boolean): string {
  const task = onlyNews ? "Tell the team, briefly, only what is new, changed or contradicted." : REPORT;
  const digest = findings.length ? `\nThe findings:\n${findingsDigest(findings, historyLimit * 0.3, true)}` : "";
  return `${task} Cite sources as [1], and quote only exact words.${digest}`;
}

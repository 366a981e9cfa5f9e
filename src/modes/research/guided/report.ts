// The report of a guided run. The model writes at most its opening, and code does the rest.
import { z } from "zod";
import { missingFrom } from "../../../citations/claims/details.ts";
import { isOn, type Rules } from "../../../core/ports/services.ts";
import { record, type Step } from "../../../core/ports/step.ts";
import { is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { citationsOf } from "../../../documents/support.ts";
import { coverageOf, termsOf } from "../../../documents/terms.ts";
import { sentencesOf } from "../../../markdown/sentences.ts";
import { escapeMarkdown } from "../../../markdown/text.ts";
import { jsonIn, judgement } from "../../judgement.ts";
import { disagreements, quoteLine, section } from "../brief.ts";
import type { Agenda, Question } from "../events.ts";
import { disputesOf, type Finding, standing } from "../findings.ts";
import { alreadyKnown } from "../team.ts";
import { leadOf } from "./answer.ts";
import { OWN_NOTE, queriesOf } from "./search.ts";

const openingShape = z.object({ answer: z.string() });

export function reportStep(state: RunningState, rules: Rules, agenda: Agenda): Step {
  const { run, research } = state;
  const finish = (parts: string[]): Step => ({
    do: "finish",
    outcome: "answered",
    answer: parts.join("\n\n") || undefined,
    composed: true,
  });
  if (run.message === undefined) {
    const news = standing(research.findings).filter(({ seq }) => seq > run.id);
    return finish(section("New since the last run", news.map(claimLine)));
  }
  const findings = agenda.questions.flatMap((one) => findingOf(state, one) ?? []);
  if (findings.length === 0) return finish(nothingFound(state, agenda));

  const since = run.log.slice(run.log.lastIndexOf(agenda));
  const reply = since.filter(is("reply")).find(({ purpose }) => purpose === "opening");
  if (findings.length > 1 && !reply) return askForOpening(state, agenda, findings);
  const written = reply && cited(jsonIn(reply, openingShape)?.answer ?? "", findings, run.task);
  // The asker needs no reminder of their own question.
  const brief = (one: Finding): Finding => ({ ...one, claim: one.claim.replace(leadOf(run.task), "") });
  const opening = written || findings.slice(0, 2).map(brief).map(claimOf).join(" ");

  const saved = since.some((event) => event.type === "calls" && event.calls[0]?.name === "memory_write");
  if (!saved && isOn(rules, state, "memory_write")) return remember(state, findings);
  const open = agenda.questions.filter((one) => !findingOf(state, one)).map(({ text }) => `- ${escapeMarkdown(text)}`);
  return finish(
    [
      opening,
      ...evidenceParts(state, agenda, findings),
      ...alreadyKnown(state, findings),
      ...disagreements(state),
      ...section("Still open", open),
    ].filter(Boolean),
  );
}

function findingOf({ research }: RunningState, { finding = 0 }: Question): Finding | undefined {
  return research.findings[finding - 1];
}

function claimOf(finding: Finding): string {
  return `${escapeMarkdown(finding.claim)} ${backingOf(finding)}`;
}

function backingOf(finding: Finding): string {
  return `${citationsOf(finding.evidence)}${disputesOf(finding).length > 0 ? " (disputed)" : ""}`;
}

function claimLine(finding: Finding): string {
  return `- ${claimOf(finding)}`;
}

function askForOpening({ run, historyLimit }: RunningState, { steering }: Agenda, findings: Finding[]): Step {
  const facts = head(findings.map(({ claim }) => `- ${claim}`).join("\n"), historyLimit * 0.4);
  const goal = [head(run.task, 200), ...steering].join(" ");
  const instruction = `Findings:\n${facts}\n\nGoal: ${goal}\nFrom the findings alone, reply in JSON: {"answer": "the main conclusion, in one or two short sentences"}`;
  return judgement("opening", instruction, openingShape, 200);
}

/** Gives each sentence the sources of the findings that it draws on, and drops one that goes beyond them. */
function cited(text: string, findings: Finding[], goal: string): string {
  const claims = findings.map(({ claim }) => termsOf(claim));
  const known = [
    goal,
    ...findings.flatMap(({ claim, evidence }) => [claim, ...evidence.map(({ quote }) => quote)]),
  ].join("\n");
  const sentences = sentencesOf(text.replace(/ ?\[\d{1,4}\]/g, "")).filter(
    (one) => missingFrom(one.text, known).length === 0,
  );
  const lines = sentences.slice(0, 2).map(({ text: sentence }) => {
    const coverage = coverageOf(sentence, claims);
    const used: Set<string>[] = [];
    for (const claim of claims.toSorted((a, b) => coverage(b) - coverage(a)))
      if (coverage(...used, claim) > coverage(...used)) used.push(claim);
    const evidence = findings.filter((_, at) => used.some((one) => one === claims[at])).flatMap((one) => one.evidence);
    return `${escapeMarkdown(sentence)} ${citationsOf(evidence)}`.trim();
  });
  return lines.join(" ");
}

function evidenceParts(state: RunningState, { questions }: Agenda, findings: Finding[]): string[] {
  const cells = questions.flatMap((one) => (one.cell ? { ...one.cell, question: one } : []));
  if (cells.length === 0) {
    const lines = findings.flatMap((one) =>
      findings.length === 1
        ? one.evidence.map(quoteLine)
        : [claimLine(one), ...one.evidence.slice(-1).map((quote) => `  ${quoteLine(quote)}`)],
    );
    return section("Evidence", lines);
  }
  const aspects = [...new Set(cells.map(({ aspect }) => aspect))];
  const rows = [...new Set(cells.map(({ subject }) => subject))].map((subject) => {
    const values = cells.flatMap(({ question, ...cell }) => {
      const finding = findingOf(state, question);
      const value = finding ? `${escapeMarkdown(question.answer ?? "")} ${backingOf(finding)}` : "not found";
      return cell.subject === subject ? value.replace(/\s+/g, " ") : [];
    });
    return [escapeMarkdown(subject), ...values];
  });
  const table = [["", ...aspects.map(escapeMarkdown)], ["---", ...aspects.map(() => "---")], ...rows];
  return [table.map((row) => `| ${row.join(" | ")} |`).join("\n")];
}

function nothingFound({ run }: RunningState, { questions }: Agenda): string[] {
  const results = run.log.filter(is("result"));
  const read = new Set(results.flatMap(({ extracts = [] }) => extracts.map(({ source }) => source))).size;
  const failures = new Set(results.flatMap(({ status, display, text }) => (status === "ok" ? [] : (display ?? text))));
  const tried = [...queriesOf(run.log).map((query) => `Searched for: ${query}`), ...[...failures].slice(0, 3)];
  return [
    `I found no evidence that answers this, in the ${read} source${read === 1 ? "" : "s"} that I could read.`,
    ...section(
      "The closest that I found",
      questions.flatMap(({ quotes }) => quotes.slice(0, 3).map(quoteLine)),
    ),
    ...section(
      "What I tried",
      tried.map((line) => `- ${escapeMarkdown(line)}`),
    ),
  ];
}

/** Saves the findings as a note, so that another thread can recall what was found, and where. */
function remember({ run, sources, seq }: RunningState, findings: Finding[]): Step {
  const lines = findings.map(
    ({ claim, evidence }) => `${claim} (${sources[(evidence.at(-1)?.source ?? 0) - 1]?.address})`,
  );
  const args = { key: `${OWN_NOTE}${run.task.slice(0, 150)}`, value: lines.join("\n") };
  return record({
    type: "calls",
    text: "",
    calls: [{ id: `remember_${seq}`, name: "memory_write", args }],
    focus: { question: run.task },
  });
}

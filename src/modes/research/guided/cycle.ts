// Code runs the process, and the model makes small judgements. The latest `agenda` event says where a run stands.

import { configOf, isOn, isOnSmallModel, type Rules } from "../../../core/ports/services.ts";
import { record, type Step } from "../../../core/ports/step.ts";
import { overRunBudget, usedOf } from "../../../core/thread/budget.ts";
import { is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { aside } from "../aside.ts";
import type { Question } from "../events.ts";
import { findingsDigest, soFar } from "../findings.ts";
import { agendaStep } from "./agenda.ts";
import { answerStep } from "./answer.ts";
import { reportStep } from "./report.ts";
import { searchStep } from "./search.ts";

/** A run keeps the style that it began in. The guided style needs the search tool to be on. */
export function isGuided(state: RunningState, rules: Rules): boolean {
  const { log, mode } = state.run;
  const begun = log.find((event) => event.type === "agenda" || event.type === "cycle");
  if (begun) return begun.type === "agenda";
  const { research: style = "auto" } = configOf(rules, state);
  const wanted = style === "auto" ? isOnSmallModel(rules, state) : style === "guided";
  return wanted && mode !== "nonstop" && isOn(rules, state, "web_search");
}

/** A cycle takes one question, or one row of a comparison: it searches, follows leads, and answers from what it read. */
export function guidedStep(state: RunningState, rules: Rules): Step {
  const { run, unfetched } = state;
  if (unfetched[0]) return { do: "fetch", attachment: unfetched[0] };
  const step = isAnswering(state)
    ? (answerTeammate(state, rules) ?? agendaStep(state))
    : (agendaStep(state) ?? answerTeammate(state, rules));
  const agenda = run.log.findLast(is("agenda"));
  if (step || !agenda) return step as Step;

  const number = usedOf(run, "cycles");
  const open = agenda.questions.filter(({ status }) => status === "open");
  const due = open.filter(({ cycle }) => cycle === number);
  if (run.log.some(is("concluded")) || !open[0]) return reportStep(state, rules, agenda);
  if (due[0]) return searchStep(state, rules, due) ?? answerStep(state, agenda, due[0]);

  const reason = overRunBudget(run, ["toolCalls", "minutes", "cycles"]);
  if (reason && run.mode === "watch") return reportStep(state, rules, agenda);
  if (reason) return { do: "finish", outcome: "paused", reason, answer: soFar(state), composed: true };
  const taken = nextQuestions(open);
  const questions = agenda.questions.map((one) => (taken.includes(one) ? { ...one, cycle: number + 1 } : one));
  const gathered = state.sources.length + state.research.findings.length;
  return record({ type: "cycle", number: number + 1, gathered }, { ...agenda, questions });
}

/** Whether a reply to a teammate is under way. It has to be posted before anything else. */
function isAnswering({ run }: RunningState): boolean {
  return (
    run.log.findLast((event) => event.type === "reply" || event.type === "answer")?.type === "reply" &&
    run.log.findLast(is("reply"))?.purpose === "aside"
  );
}

/** A dispute comes first, and every question has a first try before any has a second. */
function nextQuestions(open: Question[]): Question[] {
  const [first] = open.toSorted((a, b) => Number(!a.dispute) - Number(!b.dispute) || a.tries - b.tries);
  const sameRow = (one: Question): boolean => one.cell !== undefined && one.cell.subject === first?.cell?.subject;
  return open.filter((one) => one === first || (sameRow(one) && !one.dispute && !first?.dispute));
}

/** The cycles are not in the model's history, so it is told where they stand. A small model is given no tools. */
function answerTeammate(state: RunningState, rules: Rules): Step | undefined {
  const { run, research, historyLimit } = state;
  return aside(state, (usual) => {
    const step = { do: "model", purpose: "aside", unstreamed: true } as const;
    if (run.interruptions.length === 0) return { ...step, instruction: usual };
    const open = run.log.findLast(is("agenda"))?.questions.filter(({ status }) => status === "open") ?? [];
    const asked = run.interruptions.map(
      ({ request }) => `${request?.author.name} wrote: ${head(request?.text ?? "", 200)}`,
    );
    const instruction = [
      `Findings so far:\n${findingsDigest(research.findings, historyLimit * 0.2) || "(none yet)"}`,
      `Still to look up: ${open.map(({ text }) => text).join("; ") || "nothing"}`,
      `Reply to this in a sentence or two. If the findings do not say, say so.\n${asked.join("\n")}`,
    ].join("\n\n");
    return { ...step, instruction, toolChoice: isOnSmallModel(rules, state) ? "none" : undefined };
  });
}

// The questions of a guided run: where they come from, how people change them, and how they are shown.
import { z } from "zod";
import type { Panel } from "../../../core/ports/mode.ts";
import { record, type Step } from "../../../core/ports/step.ts";
import { type EventOf, is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { termsOf } from "../../../documents/terms.ts";
import { sentencesOf } from "../../../markdown/sentences.ts";
import { escapeMarkdown } from "../../../markdown/text.ts";
import { jsonIn, judgement } from "../../judgement.ts";
import type { Agenda, Question } from "../events.ts";
import { disputesOf, standing } from "../findings.ts";
import { recheckOf } from "../votes.ts";

const MOST = { questions: 4, subjects: 5, aspects: 4 };
/** A question is also a query, and a query has a limit. */
const QUESTION_TOKENS = 95;
const ASKS = /[?？]|\b(?:who|whose|what|which|when|where|how (?:many|much|old|long))\b|^name\b/i;
const COMPARES = /\b(?:compar(?:e|ing|ison)|versus|vs|differences? between)\b/i;
const SURVEYS =
  /\b(?:pros and cons|overview|should (?:we|I))\b|, and (?:what|how|why|which|who|when|where)\b|[?？].{9,}[?？]/i;
const REDIRECTS =
  /\b(?:add|include|drop|skip|ignore|focus|keep to|leave out|look (?:at|into)|check|compare|instead|what about|how about)\b/i;
const ICONS: Record<Question["status"], string> = { open: "⬜", answered: "✅", unanswered: "❔" };

const texts = (most: number): z.ZodArray<z.ZodString> => z.array(z.string()).max(most);
const listShape = z.object({ questions: texts(MOST.questions) });
const tableShape = z.object({ things: texts(MOST.subjects), aspects: texts(MOST.aspects) });

/** The step that sets the questions or changes them, when the goal, a teammate or a dispute calls for one. */
export function agendaStep(state: RunningState): Step | undefined {
  const { run } = state;
  const agenda = run.log.findLast(is("agenda"));
  const last = run.log.at(-1);
  const reply = last?.type === "reply" && last.purpose === "agenda" ? last : undefined;
  const seen = reply?.seen ?? state.seq;
  const said = run.interruptions.flatMap(({ seq, request }) =>
    request && seq > (agenda?.seen ?? 0) && seq <= seen && isSteering(request.text) ? head(request.text, 100) : [],
  );
  const steering = [...(agenda?.steering ?? []), ...said];
  if (agenda && said.length === 0) return reopened(state, agenda);
  if (!reply && (said.length > 0 || isBroad(state))) return askForQuestions(state, agenda, steering);

  const written = reply ? questionsIn(reply, [run.task, ...steering].join(" ")) : [];
  const rechecked = standing(state.research.findings).find((finding) => recheckOf(finding) === run.task);
  const before = agenda?.questions ?? [question(rechecked ? (rechecked.question ?? rechecked.claim) : run.task)];
  const kept = (one: Question): Question =>
    before.find(({ text }) => text.toLowerCase() === one.text.toLowerCase()) ?? one;
  const questions = written.length > 0 ? written.map(kept) : before;
  const next: Agenda = { type: "agenda", questions: withDisputes(state, questions), steering, seen };
  const asks = run.interruptions.some(({ seq, request }) => seq <= seen && needsAnswer(request?.text ?? ""));
  if (said.length === 0 || asks) return record(next);
  return record(
    { ...next, acknowledged: seen },
    { type: "said", text: changesBetween(before, questions), asks: false },
  );
}

function changesBetween(before: Question[], after: Question[]): string {
  const parts = (questions: Question[]): string[] =>
    questions.flatMap(({ text, cell }) => (cell ? [cell.subject, cell.aspect] : text));
  const only = (some: Question[], others: Question[]): string =>
    escapeMarkdown([...new Set(parts(some))].filter((part) => !parts(others).includes(part)).join("; "));
  const [added, dropped] = [only(after, before), only(before, after)];
  const changes = [added && `Added: ${added}`, dropped && `Dropped: ${dropped}`].filter(Boolean);
  return changes.join("\n") || "Noted. My questions stay the same.";
}

/** Whether the goal must be split into questions. One plain question need not, unless it refers to earlier messages. */
function isBroad({ run: { task }, transcript, research }: RunningState): boolean {
  if (research.findings.some((finding) => disputesOf(finding).length > 0 && recheckOf(finding) === task)) return false;
  const leans = transcript.length > 1 && /\b(?:this|that|it|these|those|they|them|their|its)\b/i.test(task);
  const long = sentencesOf(task).length > 3 || head(task, QUESTION_TOKENS) !== task;
  return (
    leans ||
    long ||
    !ASKS.test(task) ||
    /^\W*(?:please )?compare\b/i.test(task) ||
    SURVEYS.test(task) ||
    /\bvs\b|\bcompare[\s?]/i.test(task)
  );
}

function isSteering(text: string): boolean {
  return REDIRECTS.test(text) || (!/[?？]\s*$/.test(text) && termsOf(text).size > 1);
}

function needsAnswer(text: string): boolean {
  return (
    !isSteering(text) ||
    /\b(?:who|what(?! about)|which|when|where|why|how(?! about)|tell me|summar\w+)\b/i.test(
      text.split(/\b(?:add|include)\b/i)[0] ?? "",
    )
  );
}

function askForQuestions({ run, transcript }: RunningState, agenda: Agenda | undefined, steering: string[]): Step {
  const earlier = transcript.filter(
    ({ seq, message }) => seq < (run.message ?? 0) && message.role !== "tool" && message.text,
  );
  const context = earlier.slice(-2).map(({ message }) => head(message.text, 120));
  const cells = agenda?.questions.flatMap(({ cell }) => cell ?? []) ?? [];
  const table = agenda ? cells.length > 0 : COMPARES.test(run.task);
  const present = table
    ? {
        things: [...new Set(cells.map(({ subject }) => subject))],
        aspects: [...new Set(cells.map(({ aspect }) => aspect))],
      }
    : { questions: agenda?.questions.map(({ text }) => text) };
  const form = table
    ? `Reply in JSON: {"things": [the names of the things to compare], "aspects": [what to find out about each, in one to three words; at most ${MOST.aspects}]}`
    : `Reply in JSON: {"questions": [two to ${MOST.questions} short factual questions that together answer the goal. Each names its subject in full]}`;
  const lines = [
    context.length > 0 && `Earlier in the conversation:\n${context.join("\n")}\n`,
    `Research goal: ${head(run.task, 300)}`,
    agenda && `The plan so far: ${JSON.stringify(present)}`,
    ...steering.map((text) => `A teammate adds: ${text}`),
    agenda && "Write the plan again with the teammate's change, and keep the rest word for word.",
    form,
  ];
  return judgement("agenda", lines.filter(Boolean).join("\n"), table ? tableShape : listShape, 250);
}

function questionsIn(reply: EventOf<"reply">, said: string): Question[] {
  const {
    questions = [],
    things = [],
    aspects = [],
  } = jsonIn(reply, listShape.extend(tableShape.shape).partial()) ?? {};
  const distinct = (list: string[]): string[] => [...new Set(list.map((text) => text.trim()).filter(Boolean))];
  // A small model makes up things to compare when the goal names none.
  const named = termsOf(`${said} ${reply.instruction?.split("Research goal:")[0]}`);
  const subjects = distinct(things).filter((thing) => [...termsOf(thing)].some((term) => named.has(term)));
  if (subjects.length < 2) return distinct(questions).map(question);
  return subjects.flatMap((subject) =>
    distinct(aspects).map((aspect) => ({ ...question(`${subject}: ${aspect}`), cell: { subject, aspect } })),
  );
}

function question(text: string): Question {
  return { text: head(text.replace(/\s+/g, " "), QUESTION_TOKENS), status: "open", tries: 0, quotes: [] };
}

function reopened(state: RunningState, agenda: Agenda): Step | undefined {
  const questions = withDisputes(state, agenda.questions);
  return questions === agenda.questions ? undefined : record({ ...agenda, questions, seen: state.seq });
}

/** Opens the question behind each finding that has been disputed since the agenda was last written. */
function withDisputes({ research }: RunningState, questions: Question[]): Question[] {
  let all = questions;
  for (const finding of standing(research.findings)) {
    const vote = disputesOf(finding).findLast(({ seq }) => seq > research.reflectedAt);
    if (!vote) continue;
    const text = finding.question ?? finding.claim;
    const old = all.find((one) => one.text === text);
    const dispute = { finding: finding.number, reason: vote.reason };
    const again = { ...old, ...question(text), cycle: undefined, missing: undefined, dispute };
    all = old ? all.map((one) => (one === old ? again : one)) : [...all, again];
  }
  return all;
}

/** Shows a line for each question, or for each thing compared. A goal that is a single question needs no list. */
export function agendaPanel({ questions }: Agenda, run: number): Panel[] {
  if (questions.length < 2) return [];
  const rows = new Map<string, Question[]>();
  for (const one of questions)
    rows.set(one.cell?.subject ?? one.text, [...(rows.get(one.cell?.subject ?? one.text) ?? []), one]);
  const lines = [...rows].map(([name, row]) =>
    row[0]?.cell
      ? `${name}: ${row.map(({ status, cell }) => `${ICONS[status]} ${cell?.aspect}`).join("  ")}`
      : `${ICONS[row[0]?.status ?? "open"]} ${name}`,
  );
  const printed = {
    version: questions.map(({ text }) => text).join(),
    text: ["🧭 What I will find out", ...lines].join("\n"),
  };
  return [
    {
      name: "agenda",
      id: run,
      lasts: run,
      markdown: ["🧭 **What I will find out**", ...lines.map(escapeMarkdown)].join("\n"),
      printed,
    },
  ];
}

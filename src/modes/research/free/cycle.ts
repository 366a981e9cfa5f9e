import type { ModelReply } from "../../../core/messages.ts";
import { isOn, type Rules } from "../../../core/ports/services.ts";
import { type ModelStep, record, type Step } from "../../../core/ports/step.ts";
import { overRunBudget } from "../../../core/thread/budget.ts";
import type { Purpose } from "../../../core/thread/events.ts";
import { type DriverEvent, type EventOf, is } from "../../../core/thread/events.ts";
import { REPEATS_ALLOWED, type RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { optional } from "../../judgement.ts";
import { isReporting, report } from "../../report.ts";
import { aside } from "../aside.ts";
import { disagreements } from "../brief.ts";
import { soFar, standing } from "../findings.ts";
import { latestNote } from "../state.ts";
import { alreadyKnown, heardFromTeam, teamCalls } from "../team.ts";
import { extraction } from "./extraction.ts";
import { goOn, NOTE, reflection, reportOn, SAY_WHAT_WAS_KNOWN } from "./prompts.ts";

const STEPS_A_CYCLE = 8;
const IDLE_CYCLES = 3;
const WATCH_CYCLES = 3;

/** The model steers: each cycle reflects, takes its steps, and leaves a note for the next. */
export function freeStep(state: RunningState, rules: Rules): Step {
  const { run } = state;
  const begun = run.log.findLastIndex(is("cycle"));
  if (begun < 0) return startCycle(state, rules, 1);
  if (isReporting(run)) return conclude(state, rules);
  const cycle = run.log.slice(begun);
  const concluded = cycle.some(is("concluded"));
  const extracts = isOn(rules, state, "record_finding") && !overRunBudget(run, ["toolCalls"]);
  const step =
    aside(state, (instruction) => turn(state, "aside", instruction)) ??
    (concluded ? undefined : (work(state, cycle) ?? (extracts && extraction(state, cycle))));
  if (step) return step;

  const { number } = cycle[0] as EventOf<"cycle">;
  const reason = overRunBudget(run, ["toolCalls", "minutes", "cycles"]) ?? idle(state);
  const watched = run.mode === "watch" && (reason || number >= WATCH_CYCLES || !cycle.some(isNews(state)));
  if (concluded || watched) return conclude(state, rules);
  return reason
    ? { do: "finish", outcome: "paused", reason, answer: soFar(state) }
    : startCycle(state, rules, number + 1);
}

/** The cycle's next model call. There is none once the model has written the note that ends the cycle. */
function work(state: RunningState, cycle: DriverEvent[]): Step | undefined {
  const { run } = state;
  const replies = cycle.filter(is("reply")).filter(({ purpose }) => purpose !== "aside" && purpose !== "extract");
  const latest = replies.at(-1);
  if (!latest) return turn(state, "reflect", reflection(state));
  if (latest.purpose !== "reflect" && latest.calls.length === 0) return undefined;
  if (
    replies.length >= STEPS_A_CYCLE ||
    run.repeats.inARow >= REPEATS_ALLOWED ||
    overRunBudget(run, ["toolCalls", "minutes"])
  ) {
    return run.mode === "nonstop" ? undefined : { ...turn(state, "note", NOTE), toolChoice: "none", read: optional };
  }
  // Left to itself, a small model describes its research and does none.
  const idleSoFar = replies.every(({ calls }) => calls.length === 0);
  return turn(state, "execute", cycle.findLast(is("reply"))?.calls.length ? undefined : goOn(state), idleSoFar);
}

function turn(state: RunningState, purpose: Purpose, instruction?: string, mustCall = false): ModelStep {
  const { run } = state;
  const step = { do: "model", purpose, instruction, unstreamed: true } as const;
  if (!mustCall && run.mode !== "nonstop") return step;
  // Ollama cannot be made to call a tool, so a reply with no call is asked for once more, under a schema.
  const insist = (reply: ModelReply): ModelReply =>
    reply.problem || reply.calls.length > 0 || run.recovery.badReplies.length > 0
      ? reply
      : { ...reply, problem: { correction: goOn(state), swallowed: true } };
  return { ...step, toolChoice: "required", read: insist };
}

function startCycle(state: RunningState, rules: Rules, number: number): Step {
  const { run, groups, seq } = state;
  const offers = ["research", "memory"].filter((group) => !groups.includes(group));
  const query = `${head(run.task, 40)} ${head(latestNote(run.log) ?? "", 40)}`.trim();
  const calls = [
    ...(isOn(rules, state, "memory_search") ? [{ id: `recall_${seq}`, name: "memory_search", args: { query } }] : []),
    ...(number === 1 ? teamCalls(state, rules, query) : []),
  ];
  return record(
    ...offers.map((group) => ({ type: "offered", group }) as const),
    { type: "cycle", number, gathered: gathered(state) },
    ...(calls.length > 0 ? [{ type: "calls", text: "", calls } as const] : []),
  );
}

/** Tests for a finding that this run made, as opposed to further evidence for an earlier run's. */
function isNews({ research: { findings }, run }: RunningState): (event: DriverEvent) => boolean {
  return (event) => event.type === "finding" && (findings[event.number - 1]?.seq ?? 0) > run.id;
}

function gathered({ sources, research: { findings } }: RunningState): number {
  return sources.length + findings.length;
}

function idle(state: RunningState): string | undefined {
  const cycles = state.run.log.slice(state.run.resumedFrom).filter(is("cycle"));
  const quiet = cycles.filter((cycle) => cycle.gathered === gathered(state)).length;
  return quiet >= IDLE_CYCLES ? `${IDLE_CYCLES} cycles in a row found nothing new.` : undefined;
}

function conclude(state: RunningState, rules: Rules): Step {
  const {
    run,
    research: { findings },
  } = state;
  const scheduled = run.message === undefined;
  const reported = scheduled ? findings.filter(({ seq }) => seq > run.id) : findings;
  if (scheduled && reported.length === 0) return { do: "finish", outcome: "answered" };
  const instruction = reportOn(reported, state.historyLimit, scheduled);
  if (scheduled) return report(state, rules, instruction);
  const known = alreadyKnown(state, standing(findings));
  // Code can list only what was recorded as a finding.
  const reminder = known.length === 0 && heardFromTeam(state) ? `\n${SAY_WHAT_WAS_KNOWN}` : "";
  return report(state, rules, instruction + reminder, [...known, ...disagreements(state)]);
}

import { configOf } from "../core/agent.ts";
import { overRunBudget } from "../core/budget.ts";
import { type DriverEvent, type EventOf, is } from "../core/events.ts";
import { disputesOf, disputeText, findingsDigest, latestNote } from "../core/gathered.ts";
import type { RunningState } from "../core/state.ts";
import { type ModelStep, record, type Step, type Strategy } from "../core/step.ts";
import { head } from "../core/tokens.ts";
import { REPEATS_ALLOWED } from "./react.ts";
import { forgiven, isReporting, report } from "./report.ts";

const STEPS_A_CYCLE = 8;
const IDLE_CYCLES = 3;
const WATCH_CYCLES = 3;

const METHOD =
  "Search, read the best pages, and save each fact that matters with record_finding, quoting its source exactly. Call stop when the goal is met.";
const NOTE = "a short note to yourself: what you learned, what to try next, and the open questions";
const NEWS_ONLY =
  "This goal is researched on a schedule. Record only what is new or changed, and name any finding that it contradicts.";

/** Cycles of reflect, plan, execute and note. `nonstop` requires a call on every turn; `watch` reports only news. */
export function research(style: "research" | "nonstop" | "watch"): Strategy {
  const nonstop = style === "nonstop";
  const turn = (purpose: string, instruction?: string): ModelStep => ({
    do: "model",
    purpose,
    instruction,
    unstreamed: true,
    toolChoice: nonstop ? "required" : undefined,
  });

  /** A request in the middle of the run gets its own reply, and the run carries on. */
  function aside({ run }: RunningState): Step | undefined {
    const last = run.log.at(-1);
    const replies = run.log.filter(is("reply"));
    const length = replies.length - 1 - replies.findLastIndex(({ purpose }) => purpose !== "aside");
    if (last?.type === "reply" && last.purpose === "aside") return { do: "finish", answer: last.text };
    if (run.interruption) {
      const how = nonstop ? " with send_message" : "";
      return turn(
        "aside",
        `A teammate has just written to you. Answer a question${how}, using memory and tools if you need them. If they are steering the research, say in one line what you will change.`,
      );
    }
    if (nonstop || length === 0 || replies.at(-1)?.calls.length === 0 || run.log.length === run.resumedFrom)
      return undefined;
    return length < STEPS_A_CYCLE
      ? turn("aside")
      : { ...turn("aside", "Answer the teammate now."), toolChoice: "none" };
  }

  return {
    soFar,
    next(state, rules) {
      const { run } = state;
      const recalls = typeof rules.tools.check(recall(state), configOf(rules, state).tools) !== "string";
      const begun = run.log.findLastIndex(is("cycle"));
      if (begun < 0) return startCycle(state, 1, recalls);
      if (isReporting(run)) return conclude(state);
      const interrupted = aside(state);
      if (interrupted) return interrupted;

      const cycle = run.log.slice(begun);
      if (cycle.some(is("concluded"))) return conclude(state);
      const replies = cycle.filter(is("reply")).filter(({ purpose }) => purpose !== "aside");
      const latest = replies.at(-1);
      if (!latest) return turn("reflect", reflection(state));
      const spent = overRunBudget(run, ["toolCalls", "minutes"]);
      const full = spent || replies.length >= STEPS_A_CYCLE || run.repeats >= REPEATS_ALLOWED;
      const noted = latest.purpose !== "reflect" && latest.calls.length === 0;
      if (!noted && !full)
        return turn("execute", cycle.findLast(is("reply"))?.calls.length ? undefined : "Go on: make your next call.");
      if (!noted && !nonstop)
        return { ...turn("note", `This cycle is over. Write ${NOTE}.`), toolChoice: "none", read: forgiven };

      const { number } = cycle[0] as EventOf<"cycle">;
      if (style === "watch" && (spent || number >= WATCH_CYCLES || !cycle.some(isNews(state)))) return conclude(state);
      const reason = spent ?? overRunBudget(run, ["cycles"]) ?? idle(state);
      return reason
        ? { do: "finish", outcome: "paused", reason, answer: soFar(state) }
        : startCycle(state, number + 1, recalls);
    },
  };
}

/** A finding that is not further evidence for one from an earlier run. */
function isNews({ findings, run }: RunningState): (event: DriverEvent) => boolean {
  return (event) => event.type === "finding" && (findings[event.number - 1]?.seq ?? 0) > run.id;
}

function recall({ run, seq }: RunningState): EventOf<"calls">["calls"][number] {
  return {
    id: `recall_${seq}`,
    name: "memory_search",
    args: { query: `${head(run.task, 40)} ${head(latestNote(run.log) ?? "", 40)}`.trim() },
  };
}

function startCycle(state: RunningState, number: number, recalls: boolean): Step {
  const offers = ["research", "memory"].filter((group) => !state.groups.includes(group));
  return record(
    ...offers.map((group) => ({ type: "offered", group }) as const),
    { type: "cycle", number, gathered: gathered(state) },
    ...(recalls ? [{ type: "calls", text: "", calls: [recall(state)] } satisfies DriverEvent] : []),
  );
}

function reflection({ run, findings, room, reflectedAt }: RunningState): string {
  const disputes = findings.flatMap((finding) =>
    disputesOf(finding)
      .filter(({ seq }) => seq > reflectedAt)
      .map((vote) => `First, check "${finding.claim}" again. ${disputeText(vote)}`),
  );
  const note = latestNote(run.log);
  return [
    head(disputes.join("\n"), room * 0.15),
    `Research cycle ${run.log.findLast(is("cycle"))?.number}. The goal: ${head(run.task, 200)}`,
    run.mode === "watch" && NEWS_ONLY,
    run.steps === 0 && findings.length > 0 && `Already recorded:\n${findingsDigest(findings, room * 0.2)}`,
    note && `Your note from the last cycle: ${head(note, 200)}`,
    `In a few sentences, reflect on what is known and plan this cycle. Then make your first call. ${METHOD}`,
    run.mode === "nonstop" ? "Talk to the team with send_message." : `End the cycle with no call and ${NOTE}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function gathered({ sources, findings }: RunningState): number {
  return sources.length + findings.length;
}

function idle(state: RunningState): string | undefined {
  const cycles = state.run.log.slice(state.run.resumedFrom).filter(is("cycle"));
  const quiet = cycles.filter((cycle) => cycle.gathered === gathered(state)).length;
  return quiet >= IDLE_CYCLES ? `${IDLE_CYCLES} cycles in a row found nothing new.` : undefined;
}

function conclude(state: RunningState): Step {
  const { run, findings, room } = state;
  const rerun = run.message === undefined;
  const reported = rerun ? findings.filter(({ seq }) => seq > run.id) : findings;
  if (rerun && reported.length === 0) return { do: "finish", outcome: "answered" };
  const task = rerun
    ? "Tell the team, briefly, only what is new, changed or contradicted."
    : "Write your report on the goal: the answer first, then conflicts and what is still open.";
  const digest = reported.length ? `\nThe findings:\n${findingsDigest(reported, room * 0.3, true)}` : "";
  return report(run, `${task} Cite sources as [1], and quote only exact words.${digest}`);
}

function soFar({ findings }: RunningState): string {
  return findings.length
    ? `**Findings so far**\n${findingsDigest(findings, 2000)}`
    : "I have recorded no findings yet.";
}

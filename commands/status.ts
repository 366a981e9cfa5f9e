import type { Command } from "../src/chat/intake/command.ts";
import { configOf } from "../src/core/ports/services.ts";
import { amount, usedOf } from "../src/core/thread/budget.ts";
import type { Budget } from "../src/core/thread/events.ts";
import { awaitsDecision, awaitsReply, type Run, type Spent, type ThreadState } from "../src/core/thread/state.ts";
import { escapeMarkdown } from "../src/markdown/text.ts";
import { describeWatch } from "../src/modes/research/index.ts";

export const status: Command = {
  name: "status",
  description: "Show the phase, steps, tokens, cost and budget left",
  thread: "latest",
  run({ services, state }) {
    const run = state.run ?? state.paused?.run;
    const { watch } = state.research;
    const lines = [
      `**Phase:** ${phaseOf(state)}`,
      `**Model:** \`${run?.recovery.fallback ?? configOf(services, state).model}\``,
      run &&
        `**This run** (${run.mode}, for ${escapeMarkdown(run.owner.name)}): step ${run.steps}, ${describe(run.spent)}`,
      run && `**Budget left:** ${budgetLeft(run)}`,
      `**This thread:** ${describe(state.spent)}`,
      watch && `**Watch:** ${describeWatch(watch, watch.since)}`,
    ];
    return { text: lines.filter(Boolean).join("\n") };
  },
};

function phaseOf(state: ThreadState): string {
  const { run, paused } = state;
  if (!run) return paused ? "idle, with a run that `resume` can carry on" : "idle";
  if (run.stoppedBy) return "stopping";
  if (awaitsReply(state)) return "waiting for your reply";
  const [first] = run.open;
  if (!first) return "waiting for the model";
  return `${awaitsDecision(first) ? "waiting for approval of" : "running"} \`${first.call.name}\``;
}

function budgetLeft(run: Run): string {
  const kinds: (keyof Budget)[] = [...(run.traits.budget ?? []), "dollars", "tokens"];
  const left = (kind: keyof Budget): string => amount(kind, Math.max(run.budget.limits[kind] - usedOf(run, kind), 0));
  return (
    kinds
      .filter((kind) => run.budget.limits[kind] > 0)
      .map(left)
      .join(", ") || "no limit"
  );
}

function describe({ modelCalls, toolCalls, input, output, cost, unpriced }: Spent): string {
  const dollars = amount("dollars", cost);
  const price = unpriced === 0 ? dollars : cost === 0 ? "unknown" : `${dollars} and an unknown part`;
  const calls = (count: number, kind: string): string => `${count} ${kind} call${count === 1 ? "" : "s"}`;
  return `${calls(modelCalls, "model")}, ${calls(toolCalls, "tool")}, ${input} tokens in and ${output} out, cost ${price}`;
}

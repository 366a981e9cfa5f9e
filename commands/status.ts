import type { Command } from "../src/chat/intake/command.ts";
import { describeSchedule, schedulesIn } from "../src/chat/intake/schedules.ts";
import { configOf } from "../src/core/ports/services.ts";
import { amount, budgetLeft } from "../src/core/thread/budget.ts";
import { awaitsDecision, awaitsReply, type Spent, type ThreadState } from "../src/core/thread/state.ts";
import { escapeMarkdown } from "../src/markdown/text.ts";

export const status: Command = {
  name: "status",
  description: "Show the phase, steps, tokens, cost and budget left",
  thread: "latest",
  run({ services, state }) {
    const run = state.run ?? state.paused?.run;
    const lines = [
      `**Phase:** ${phaseOf(state)}`,
      `**Model:** \`${run?.recovery.fallback ?? configOf(services, state).model}\``,
      run &&
        `**This run** (${run.mode}, for ${escapeMarkdown(run.owner.name)}): step ${run.steps}, ${describe(run.spent)}`,
      run && `**Budget left:** ${budgetLeft(run) || "no limit"}`,
      `**This thread:** ${describe(state.spent)}`,
      ...schedulesIn(services, state).map((one) => `⏰ ${describeSchedule(one)}`),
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

function describe({ modelCalls, toolCalls, input, output, cost, unpriced }: Spent): string {
  const dollars = amount("dollars", cost);
  const price = unpriced === 0 ? dollars : cost === 0 ? "unknown" : `${dollars} and an unknown part`;
  const calls = (count: number, kind: string): string => `${count} ${kind} call${count === 1 ? "" : "s"}`;
  return `${calls(modelCalls, "model")}, ${calls(toolCalls, "tool")}, ${input} tokens in and ${output} out, cost ${price}`;
}

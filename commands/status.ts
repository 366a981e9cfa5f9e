import type { Command } from "../src/chat/command.ts";
import { escapeMarkdown } from "../src/chat/markdown/text.ts";
import { configOf } from "../src/core/agent.ts";
import { awaitsDecision, type Run, type Spent } from "../src/core/state.ts";

export const status: Command = {
  name: "status",
  description: "Show the phase, steps, tokens and cost",
  thread: "latest",
  run({ desk: { agent }, state }) {
    const { run } = state;
    const lines = [
      `**Phase:** ${run ? phaseOf(run) : "idle"}`,
      `**Model:** \`${run?.fallback ?? configOf(agent, state).model}\``,
      run &&
        `**This run** (${run.mode}, for ${escapeMarkdown(run.owner.name)}): step ${run.steps}, ${describe(run.spent)}`,
      `**This thread:** ${describe(state.spent)}`,
    ];
    return { text: lines.filter(Boolean).join("\n") };
  },
};

function phaseOf({ open: [first], stoppedBy }: Run): string {
  if (stoppedBy) return "stopping";
  if (!first) return "waiting for the model";
  return `${awaitsDecision(first) ? "waiting for approval of" : "running"} \`${first.call.name}\``;
}

function describe({ modelCalls, toolCalls, input, output, cost, unpriced }: Spent): string {
  const dollars = `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
  const price = unpriced === 0 ? dollars : cost === 0 ? "unknown" : `${dollars} and an unknown part`;
  return `${modelCalls} model calls, ${toolCalls} tool calls, ${input} tokens in and ${output} out, cost ${price}`;
}

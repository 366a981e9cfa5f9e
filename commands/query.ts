import type { Command } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";
import { overDailyBudget } from "../src/core/loop/daily-budget.ts";
import { promptFor } from "../src/core/prompt/prompt.ts";
import { tokensOf } from "../src/core/tokens.ts";

/** A slash command's reply must come within Discord's 15 minutes. */
export const SLOW_COMMAND_MS = 14 * 60_000;

export const query: Command = {
  name: "query",
  description: "Answer from this thread alone, with no tools, as an aside",
  argument: { name: "question", description: "What you want to know", required: true },
  thread: "latest",
  slow: true,
  async run({ services, state, place, caller, argument }) {
    const spent = await overDailyBudget(services.journal, services.daily, {
      person: caller.id,
      channel: place.channel,
    });
    if (spent) throw new UserError(spent);
    if (state.outdated)
      throw new UserError("A message here was just edited or deleted. Ask again once this step has ended.");
    // A call that is still open has no result yet, and no provider takes one without.
    const cut = state.run?.open.length
      ? state.transcript.findLastIndex(({ message }) => message.role === "assistant")
      : undefined;
    const instruction = `${caller.name} asks on the side: ${argument}\nAnswer from this conversation alone, with no tools. If it does not say, say so.`;
    const step = { instruction, toolChoice: "none", keepsPrefix: true } as const;
    const { model, request, historyLimit, history } = await promptFor(
      services,
      { ...state, transcript: state.transcript.slice(0, cut) },
      step,
    );

    // A summary would change the thread, so what does not fit is left out. The first message is the task, or the summary.
    const { messages } = request;
    let excess = history - historyLimit;
    while (messages.length > 2 && (excess > 0 || messages[1]?.role === "tool"))
      excess -= tokensOf(messages.splice(1, 1));
    if (excess > 0)
      throw new UserError("That does not fit in the model's window. Ask it in fewer words, or mention me.");
    const { text, problem, usage } = await model.complete(request, AbortSignal.timeout(SLOW_COMMAND_MS), () => {});
    if (problem) return { text: "The model gave no usable answer. Ask in other words.", usage };
    const note = history > historyLimit ? "\n\n✂️ The oldest messages did not fit, and were left out." : "";
    return { text: (await services.review(state, text)).text + note, usage };
  },
};

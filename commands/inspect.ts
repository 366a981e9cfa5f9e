import { tokenBar } from "../src/chat/delivery/token-bar.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { decide } from "../src/core/loop/decide.ts";
import { promptFor } from "../src/core/prompt/prompt.ts";
import { threadFold } from "../src/core/thread/fold.ts";

export const inspect: Command = {
  name: "inspect",
  description: "Show the exact last request and reply, with tokens by part",
  thread: "latest",
  async run({ services, state: { id } }) {
    const entries = await services.journal.read(id);
    const last = entries.findLast(
      ({ event }) => event.type === "clear" || event.type === "reply" || (event.type === "finished" && event.seen),
    );
    if (!last || !("seen" in last.event))
      return { text: "The model has not been called here since the thread began or was cleared." };

    // The request was never stored: replaying the journal to that point gives it again.
    const { event } = last;
    const fold = threadFold(services.modes);
    const state = fold.start(id);
    for (const entry of entries.slice(0, event.seen)) fold.apply(state, entry);
    if (event.type === "reply") state.config = { ...state.config, model: event.model };
    // The operator may no longer allow the model that was asked.
    const then = { ...services, allowedModels: state.config.model ? [state.config.model] : [] };
    const step = decide(state, then, last.at);
    const instruction = event.type === "reply" ? event.instruction : undefined;
    const prompt = await promptFor(then, state, step.do === "model" ? step : { instruction });

    const reply =
      event.type === "reply"
        ? { text: event.raw ?? event.text, reasoning: event.reasoning, calls: event.calls, usage: event.usage }
        : { error: "reason" in event && event.reason };
    const whole = JSON.stringify({ request: await prompt.model.wire(prompt.request), reply }, undefined, 2);
    return {
      text: `The last call to \`${prompt.model.name}\`:\n${tokenBar(prompt, reply.usage?.input)}`,
      files: [{ name: "last-call.json", bytes: Buffer.from(whole) }],
    };
  },
};

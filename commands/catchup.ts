import type { Command } from "../src/chat/intake/command.ts";
import { catchUp } from "../src/chat/reading/catchup.ts";
import { openChat } from "../src/chat/reading/open.ts";
import { sinceOf } from "../src/chat/reading/since.ts";
import { UserError } from "../src/core/errors.ts";
import { sideModel } from "../src/core/loop/side-model.ts";
import { zoneOf } from "../src/modes/index.ts";
import { SLOW_COMMAND_MS } from "./query.ts";

export const catchup: Command = {
  name: "catchup",
  description: "Tell me what happened here since I last spoke: decisions, questions for me, open points",
  argument: { name: "since", description: "Another start, such as Monday or 3 days", required: false },
  thread: "none",
  slow: true,
  async run({ services, state, place, caller, argument, progress, opensThread }) {
    if (!services.readsChat) throw new UserError("The operator has turned reading the chat off, with READ_CHAT.");
    const since = argument ? await sinceOf(argument, Date.now(), caller.timezone && zoneOf(caller)) : undefined;
    const signal = AbortSignal.timeout(SLOW_COMMAND_MS);
    const chat = openChat(services, { place, asker: caller.id }, signal);
    const payer = { person: caller.id, channel: place.channel };
    const model = sideModel(services, { ...state, place, run: undefined }, payer, signal);
    const text = await catchUp(
      { chat, caller, model, since, progress },
      opensThread ? { channel: place.channel } : place,
    );
    return { text: services.redact(text), usage: model.usage };
  },
};

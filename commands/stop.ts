import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { is } from "../src/core/thread/events.ts";
import { awaitsReply, isBusy } from "../src/core/thread/state.ts";
import { declines } from "../src/modes/index.ts";

export const stop: Command = {
  name: "stop",
  description: "Stop the run in this thread",
  thread: "latest",
  plain: (text, state) => {
    const offers = awaitsReply(state) && state.run?.log.findLast(is("said"))?.offers;
    return offers && declines(text) ? "" : undefined;
  },
  run: ({ state, caller }) =>
    isBusy(state)
      ? { text: "Stopping.", events: [{ type: "stop", by: personOf(caller) }] }
      : { text: "Nothing is running here." },
};

import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { isBusy } from "../src/core/thread/state.ts";

export const stop: Command = {
  name: "stop",
  description: "Stop the run in this thread",
  thread: "latest",
  run: ({ state, caller }) =>
    isBusy(state)
      ? { text: "Stopping.", events: [{ type: "stop", by: personOf(caller) }] }
      : { text: "Nothing is running here." },
};

import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";

export const clear: Command = {
  name: "clear",
  description: "Make the model forget this thread so far",
  thread: "certain",
  run: ({ caller }) => ({ text: "Cleared.", events: [{ type: "clear", by: personOf(caller) }] }),
};

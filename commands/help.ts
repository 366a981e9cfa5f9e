import type { Command } from "../src/chat/intake/command.ts";
import { helpText } from "../src/chat/intake/home.ts";

export const help: Command = {
  name: "help",
  description: "Show examples, and list these commands",
  thread: "none",
  run: ({ services }) => ({ text: helpText(services.commands) }),
};

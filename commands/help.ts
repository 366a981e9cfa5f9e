import { type Command, usageOf } from "../src/chat/intake/command.ts";

export const help: Command = {
  name: "help",
  description: "List these commands",
  thread: "none",
  run: ({ services }) => ({
    text: [
      "Mention me with a question, and I work on it in a thread. I ask before I run any command.",
      "",
      ...services.commands.map((command) => `- \`${usageOf(command)}\`: ${command.description}`),
      "",
      "Use them as `/agent clear`. Inside a thread, mention me with `clear`, or with `/ask why` for one that takes words.",
    ].join("\n"),
  }),
};

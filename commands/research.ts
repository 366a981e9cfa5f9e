import type { Command } from "../src/chat/intake/command.ts";

const NONSTOP = /^(?:--nonstop\s+|nonstop:\s*)(?=\S)/i;

export const research: Command = {
  name: "research",
  description: "Research a goal in cycles, and keep a brief of the findings",
  argument: {
    name: "goal",
    description: "What to find out. Start with nonstop: to require a tool call on every turn",
    required: true,
  },
  thread: "new",
  request: (text) => ({ text: text.replace(NONSTOP, ""), mode: NONSTOP.test(text) ? "nonstop" : "research" }),
};

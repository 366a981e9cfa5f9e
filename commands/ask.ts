import type { Command } from "../src/chat/intake/command.ts";

export const ask: Command = {
  name: "ask",
  description: "Answer a question, step by step",
  argument: { name: "question", description: "What you want to know", required: true },
  thread: "new",
  request: (text) => ({ text, mode: "ask" }),
};

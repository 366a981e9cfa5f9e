import type { Command } from "../src/chat/intake/command.ts";

export const plan: Command = {
  name: "plan",
  description: "Write a plan for a task, and carry it out",
  argument: { name: "task", description: "What you want done", required: true },
  thread: "new",
  request: (text) => ({ text, mode: "plan" }),
};

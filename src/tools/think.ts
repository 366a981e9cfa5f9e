import { z } from "zod";
import { defineTool } from "../core/ports/tool.ts";

export const think = defineTool({
  name: "think",
  description: "Reason through a hard step before acting.",
  schema: z.object({ thought: z.string() }),
  effect: "none",
  // A small model spends its steps here, and gains nothing by it.
  helps: () => false,
  // Claude has thinking of its own, and may refuse a request that asks it to write its reasoning out.
  suits: (model) => !/anthropic\/|claude/i.test(model),
  // The thought is already in the prompt, so it is not sent back.
  run: async () => ({ text: "Noted." }),
});

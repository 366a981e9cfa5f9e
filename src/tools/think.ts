import { z } from "zod";
import { defineTool } from "../core/tool.ts";

export const think = defineTool({
  name: "think",
  description: "Reason through a hard step before acting.",
  schema: z.object({ thought: z.string() }),
  effect: "none",
  // The thought is already in the prompt, so it is not sent back.
  run: async () => ({ text: "Noted." }),
});

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { DESCRIPTION, lookup } from "./task.mjs";

export function open(baseURL) {
  const model = createOpenAICompatible({ name: "bench", baseURL })("bench");
  const tools = {
    lookup: tool({ description: DESCRIPTION, inputSchema: z.object({ n: z.number() }), execute: lookup }),
  };
  return { ask: ({ text }) => streamText({ model, tools, prompt: text, stopWhen: stepCountIs(1000) }).text };
}

import { join } from "node:path";
import { tool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";
import { DESCRIPTION, lookup } from "./task.mjs";

export function open(baseURL, folder) {
  const checkpointer = SqliteSaver.fromConnString(join(folder, "checkpoints.sqlite"));
  // With `streaming: true` it would download a tokenizer. Streaming the graph's messages needs none.
  const llm = new ChatOpenAI({ model: "bench", apiKey: "none", configuration: { baseURL } });
  const tools = [tool(lookup, { name: "lookup", description: DESCRIPTION, schema: z.object({ n: z.number() }) })];
  const agent = createReactAgent({ llm, tools, checkpointer });
  return {
    async ask({ id, text }) {
      const config = { configurable: { thread_id: id }, recursionLimit: 1000, streamMode: "messages" };
      let answer = "";
      for await (const [message] of await agent.stream({ messages: [{ role: "user", content: text }] }, config))
        if (message.type === "ai") answer += message.content;
      return answer;
    },
    close: () => void checkpointer.db.close(),
  };
}

import OpenAI from "openai";
import { DESCRIPTION, lookup } from "./task.mjs";

const parameters = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
const tools = [{ type: "function", function: { name: "lookup", description: DESCRIPTION, parameters } }];

export function open(baseURL) {
  const client = new OpenAI({ baseURL, apiKey: "none" });
  return {
    async ask({ text }) {
      const messages = [{ role: "user", content: text }];
      for (;;) {
        let content = "";
        const calls = [];
        for await (const { choices } of await client.chat.completions.create({
          model: "bench",
          messages,
          tools,
          stream: true,
        })) {
          content += choices[0].delta.content ?? "";
          calls.push(...(choices[0].delta.tool_calls ?? []));
        }
        if (calls.length === 0) return content;
        messages.push({ role: "assistant", content, tool_calls: calls });
        for (const call of calls)
          messages.push({ role: "tool", tool_call_id: call.id, content: lookup(JSON.parse(call.function.arguments)) });
      }
    },
  };
}

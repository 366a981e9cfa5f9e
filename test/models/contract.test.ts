import { describe, expect, it } from "vitest";
import { afterRestart, connect, type Provider, question } from "./harness.ts";

const PROVIDERS: Provider[] = ["ollama", "custom", "gemini", "deepseek", "openrouter"];

describe.each(PROVIDERS)("%s", (provider) => {
  it("reads parallel calls, and sends them back with their results after a restart", async () => {
    const { server, ask, replies } = await connect(provider);
    replies(
      {
        text: "Looking.",
        reasoning: "Two searches.",
        calls: [
          ["web_search", { query: "a" }],
          ["web_search", { query: "b" }],
        ],
      },
      { text: "Paris" },
    );
    const reply = await ask();
    expect(reply.calls.map(({ args }) => args)).toEqual([{ query: "a" }, { query: "b" }]);
    expect((await ask({ messages: [question, ...afterRestart(reply)] })).text).toBe("Paris");
    expect(server.turns[1]?.results).toHaveLength(2);
  });
});

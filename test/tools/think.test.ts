import { expect, it } from "vitest";
import { think } from "../../src/tools/think.ts";
import { startAgent } from "../scenarios/in-process.ts";
import { context } from "./context.ts";

it("does not make the model pay for its thought twice", async () => {
  expect((await think.run({ thought: "First the tides." }, context)).text).not.toContain("tides");
});

it.each([
  ["anthropic", false],
  ["openrouter", false],
  ["openai", true],
] as const)("is offered to every hosted model but Claude (%s: %s)", async (provider, offered) => {
  const agent = await startAgent({ provider });
  await agent.say("hello");
  const { tools = [] } = agent.model.turns[0] ?? {};
  expect(["think", "calculate", "more_tools"].map((name) => tools.includes(name))).toEqual([offered, true, false]);
});

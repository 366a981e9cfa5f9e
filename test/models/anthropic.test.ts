import { expect, it } from "vitest";
import type { Message } from "../../src/core/messages.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import type { Json } from "../stand-ins/models/dialect.ts";
import { afterRestart, connect, failureOf, question } from "./harness.ts";

const searches = (...queries: string[]): Reply["calls"] => queries.map((query) => ["web_search", { query }]);
const replayed = (turn?: Turn) => turn?.body.messages[1].content.map((block: Json) => block.text ?? block.type);

function schemaWith(optional: number) {
  const names = Array.from({ length: optional }, (_, at) => `field${at}`);
  return { type: "object", properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) };
}

it("sends thinking and calls back in the order in which they came, also once the text is shortened", async () => {
  const { server, ask, replies } = await connect("anthropic");
  replies(
    { reasoning: "First.", text: "Looking.\n", thinksAgain: "Next.", calls: searches("a", "b", "c") },
    { text: "OK" },
  );
  const [reply, ...results] = afterRestart(await ask()) as [Message, ...Message[]];
  const rest = ["tool_use", "thinking", "tool_use", "thinking", "tool_use"];
  await ask({ messages: [question, reply, ...results] });
  expect(replayed(server.turns[1])).toEqual(["thinking", "Looking.\n", ...rest]);
  await ask({ messages: [question, { ...reply, text: "Lo…" }, ...results] });
  expect(replayed(server.turns[2])).toEqual(["thinking", "Lo…", ...rest]);
});

it("stores only the thinking when it all comes first, as earlier versions did, and replays that", async () => {
  const { server, ask, replies } = await connect("anthropic");
  replies({ reasoning: "First.", text: "Looking.", calls: searches("a") }, { text: "Paris" });
  const reply = await ask();
  expect(reply.opaque?.data).toEqual([{ type: "thinking", thinking: "First.", signature: expect.any(String) }]);
  await ask({ messages: [question, ...afterRestart(reply)] });
  expect(replayed(server.turns[1])).toEqual(["thinking", "Looking.", "tool_use"]);
});

it("puts a schema that is too large in the prompt, and goes on enforcing other schemas", async () => {
  const { server, ask } = await connect("anthropic");
  for (const optional of [25, 25, 24]) await ask({ schema: schemaWith(optional) });
  expect(server.turns.map(({ schema, latest }) => [Boolean(schema), latest.includes("field0")])).toEqual([
    [true, false],
    [false, true],
    [false, true],
    [true, false],
  ]);
});

it.each([
  "The compiled grammar is too large, which would cause performance issues.",
  "output_config.format.schema: For 'array' type, property 'maxItems' is not supported",
])("gives up only the one schema of which it says: %s", async (error) => {
  const { server, ask, replies } = await connect("anthropic");
  replies({ status: 400, error }, { text: "{}" });
  for (const optional of [1, 2]) await ask({ schema: schemaWith(optional) });
  expect(server.turns.map(({ schema }) => Boolean(schema))).toEqual([true, false, true]);
});

it("still forbids calls after the model has rejected being forced to make one", async () => {
  const { server, ask } = await connect("anthropic");
  for (const toolChoice of ["required", "required", "none"] as const) await ask({ toolChoice });
  expect(server.turns.map(({ body }) => body.tool_choice?.type)).toEqual(["any", undefined, undefined, "none"]);
});

it.each([
  ["claude-sonnet-5-5", { thinking: { type: "adaptive", display: "summarized" } }],
  ["claude-sonnet-4-6", { temperature: 0.2 }],
  ["claude-haiku-4-5", { temperature: 0.2 }],
])("learns whether %s takes thinking or a temperature", async (model, kept) => {
  const { server, ask } = await connect("anthropic", { MODEL: `anthropic/${model}`, MODEL_TEMPERATURE: "0.2" });
  for (const _ of [1, 2]) expect((await ask()).text).toBe("Hello.");
  const { thinking, temperature } = server.turns[2]?.body ?? {};
  expect([server.turns.length, { thinking, temperature }]).toEqual([3, kept]);
});

it.each([
  [{ category: "cyber", explanation: "It could do harm." }, /stopped the reply \(cyber: It could do harm\.\)/],
  [{ category: null, explanation: null }, /stopped the reply\.$/],
])("says why a reply was refused (%j)", async (stop_details, words) => {
  const { ask, replies } = await connect("anthropic");
  replies({ calls: searches("a"), ending: { stop_reason: "refusal", stop_details } });
  expect(await failureOf(ask())).toMatchObject({ kind: "refused", message: expect.stringMatching(words) });
});

it("discards a reply that failed its schema, with its calls", async () => {
  const { ask, replies } = await connect("anthropic");
  replies({ text: '{"field0":', calls: searches("a"), ending: { stop_reason: "schema_enforcement_failed" } });
  const reply = await ask();
  expect(reply).toMatchObject({ text: "", calls: [], problem: { correction: expect.stringContaining("schema") } });
  expect(reply.raw).toBeUndefined();
});

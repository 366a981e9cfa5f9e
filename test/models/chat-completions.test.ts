import fc from "fast-check";
import { expect, it } from "vitest";
import { event } from "../stand-ins/models/dialect.ts";
import { connect, failureOf, question } from "./harness.ts";

const streamOf = (...chunks: object[]) => ({ raw: { type: "text/event-stream", body: chunks.map(event).join("") } });
const whole = (body: object) => ({ raw: { type: "application/json", body: JSON.stringify(body) } });
const callDelta = (call: object) => ({ choices: [{ delta: { tool_calls: [call] } }] });
const finish = { choices: [{ finish_reason: "stop" }] };

it("assembles interleaved calls, past chunks with no choices or no delta", async () => {
  const { ask, replies } = await connect("custom");
  replies(
    streamOf(
      { choices: [] },
      callDelta({ index: 0, id: "a", function: { name: "web_search", arguments: '{"query"' } }),
      callDelta({ index: 1, id: "b", function: { name: "web_search", arguments: '{"query":"y"}' } }),
      callDelta({ index: 0, id: null, function: { name: null, arguments: ':"x"}' } }),
      callDelta({ index: 0, id: "c", function: { name: "web_search", arguments: { query: "z" } } }),
      finish,
    ),
  );
  expect((await ask()).calls.map(({ id, args }) => `${id} ${args.query}`)).toEqual(["a x", "b y", "c z"]);
});

it.each(["{'query': 'x',}", '{query: "x"', '"{\\"query\\":\\"x\\"}"'])("repairs the structure of %s", async (json) => {
  const { ask, replies } = await connect("custom");
  replies({ calls: [["web_search", json]] });
  expect((await ask()).calls).toMatchObject([{ args: { query: "x" } }]);
});

it("never invents or shortens a value, wherever the arguments stop", async () => {
  const { ask, replies } = await connect("custom");
  const cut = fc.asyncProperty(fc.string(), fc.nat(), fc.nat(), async (query, part, at) => {
    const json = JSON.stringify({ query, part });
    replies({ calls: [["web_search", json.slice(0, 1 + (at % (json.length - 1)))]] });
    const { calls, problem } = await ask();
    expect(calls.length === 0).toBe(problem !== undefined);
    for (const { args } of calls) expect({ query, part }).toMatchObject(args);
  });
  await fc.assert(cut, { seed: 3, numRuns: 150 });
});

it("runs none of a reply's calls when one is unreadable", async () => {
  const { ask, replies } = await connect("custom");
  replies({
    calls: [
      ["web_search", { query: "x" }],
      ["web_search", "[1]"],
    ],
  });
  expect(await ask()).toMatchObject({ calls: [], problem: { correction: expect.stringContaining("web_search") } });
});

it("reads a server that does not stream, and estimates the usage that it leaves out", async () => {
  const { ask, replies } = await connect("custom");
  replies(whole({ choices: [{ message: { content: "Paris" }, finish_reason: "stop" }] }));
  const { text, usage } = await ask();
  expect([text, usage.input > 0, usage.output > 0, usage.cost]).toEqual(["Paris", true, true, undefined]);
});

it("sees an error that comes with status 200", async () => {
  const { ask, replies } = await connect("openrouter");
  replies(whole({ error: { code: 402, message: "Insufficient credits" } }));
  expect(await failureOf(ask())).toMatchObject({
    kind: "permanent",
    message: expect.stringContaining("out of credit"),
  });
});

it("points at MODEL_URL when it leads to a web page or a redirect", async () => {
  const { server, ask, replies } = await connect("custom");
  const location = `${server.url}/v1/chat/completions`;
  replies(
    { raw: { type: "text/html", body: "<html></html>" } },
    { status: 307, headers: { location } },
    { text: "Paris" },
  );
  expect((await failureOf(ask())).message).toContain("MODEL_URL");
  expect((await failureOf(ask())).message).toContain("MODEL_URL");
});

it("takes OpenRouter's own figure for the cost", async () => {
  const { ask, replies } = await connect("openrouter");
  const usage = { prompt_tokens: 9, completion_tokens: 1, cost: 0.25 };
  replies(streamOf({ choices: [{ delta: { content: "Paris" } }] }, { ...finish, usage }));
  expect((await ask()).usage).toEqual({ input: 9, output: 1, cost: 0.25 });
});

it("stops capping a local model's output once it shows reasoning", async () => {
  const { server, ask, replies } = await connect("custom");
  replies({ reasoning: "Hm.", text: "Paris" });
  await ask({ maxTokens: 100 });
  await ask({ maxTokens: 100 });
  expect(server.turns.map(({ body }) => body.max_tokens)).toEqual([100, undefined]);
});

it("joins user turns for templates that need them to alternate", async () => {
  const { server, ask } = await connect("custom");
  await ask({ messages: [question, { role: "user", text: "And Spain?" }] });
  expect(server.turns[0]?.messages).toMatchObject([{ text: `${question.text}\n\nAnd Spain?` }]);
});

it("reads content that comes as a list of parts, and keeps its reasoning apart", async () => {
  const { ask, replies, pieces } = await connect("custom");
  const parts = (...content: object[]) => ({ choices: [{ delta: { content } }] });
  const text = (text: string) => ({ type: "text", text });
  replies(
    streamOf(
      parts({ type: "thinking", thinking: [text("I know ")] }),
      parts({ type: "reasoning", summary: [{ type: "summary_text", text: "this." }] }, text("Pa")),
      parts({ type: "reference", reference_ids: [1] }, text("r"), text("is")),
      finish,
    ),
  );
  expect(await ask()).toMatchObject({ text: "Paris", reasoning: "I know this." });
  expect(pieces.join("")).toBe("Paris");
});

it.each([
  ["insufficient_system_resource", "temporary"],
  ["content_filter: PROHIBITED_CONTENT", "refused"],
])("does not take a reply that ends with %s as whole", async (finish_reason, kind) => {
  const { ask, replies } = await connect("custom");
  replies(streamOf({ choices: [{ delta: { content: "The capital is" }, finish_reason }] }));
  expect((await failureOf(ask())).kind).toBe(kind);
});

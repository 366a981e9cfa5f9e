import { expect, it, onTestFinished, vi } from "vitest";
import { keepWarm } from "../../src/models/warm.ts";
import { createLog } from "../../src/runtime/log.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { eventually, listen, sendJson } from "../stand-ins/loopback.ts";
import { connect, failureOf, modelsFor, search, stallAfter } from "./harness.ts";

it("sets the same window on every call, keeps the model loaded, and costs nothing", async () => {
  const { server, model, ask } = await connect("ollama");
  expect((await ask()).usage.cost).toBe(0);
  await ask({ tools: [], maxTokens: 200, stop: ["Observation:"] });
  expect(await model.profile()).toEqual({ window: 8192, nativeTools: true, vision: false, small: true });
  expect(server.turns.map(({ body }) => body.options)).toEqual([
    { num_ctx: 8192, temperature: 0 },
    { num_ctx: 8192, temperature: 0, num_predict: 200, stop: ["Observation:"] },
  ]);
  for (const { body } of server.turns) expect(body).toMatchObject({ truncate: false, shift: false, keep_alive: "30m" });
});

it("caps the window at the length that the model was trained for", async () => {
  const { model } = await connect("ollama", { MODEL_CONTEXT: "16384" }, { window: 2048 });
  expect((await model.profile()).window).toBe(2048);
});

it("gives a thinking model no stop or cap, which would fire inside its thinking", async () => {
  const { server, ask } = await connect("ollama", {}, { thinking: true });
  await ask({ maxTokens: 200, stop: ["Observation:"] });
  expect(server.turns[0]?.body.options).toEqual({ num_ctx: 8192, temperature: 0 });
  expect(server.turns[0]?.body).not.toHaveProperty("think");
});

it("moves the limits that Ollama discards into the description", async () => {
  const { server, ask } = await connect("ollama");
  const part = {
    type: "integer",
    description: "Which part.",
    minimum: 1,
    maximum: Number.MAX_SAFE_INTEGER,
    default: 1,
  };
  await ask({ tools: [{ ...search, parameters: { type: "object", properties: { part } } }] });
  const { properties } = server.turns[0]?.body.tools[0].function.parameters ?? {};
  expect(properties.part.description).toBe("Which part. (minimum 1, default 1)");
});

it("notices a call that Ollama swallowed", async () => {
  const { ask, replies } = await connect("ollama");
  replies({ calls: [["no_such_tool", {}]] });
  expect(await ask()).toMatchObject({ calls: [], problem: { swallowed: true } });
});

it.each([500, undefined])("treats a parser error with status %s as the model's mistake", async (status) => {
  const { server, ask, replies } = await connect("ollama");
  replies({ status, error: "XML syntax error on line 3: unexpected EOF" });
  expect((await ask()).problem?.correction).toContain("tool call could not be read");
  expect(server.turns).toHaveLength(1);
});

it.each(["invalid JSON schema in format", "model requires more system memory (9 GiB) than is available"])(
  "does not retry a 500 that says: %s",
  async (error) => {
    const { ask, replies } = await connect("ollama");
    replies({ status: 500, error }, { text: "Paris" });
    expect(await failureOf(ask())).toMatchObject({ kind: "rejected", message: expect.stringContaining(error) });
  },
);

it("prints nothing of a proxy's error page", async () => {
  const { ask, replies } = await connect("ollama", { MODEL_RETRIES: "0" });
  const log = vi.spyOn(console, "log");
  replies({ status: 502, raw: { type: "text/html", body: "<html>Bad gateway</html>" } });
  expect((await failureOf(ask())).message).toMatch(/status 502\.$/);
  expect(log).not.toHaveBeenCalled();
});

it("says how to get a missing model, and uses it once it is there", async () => {
  let pulled = false;
  const { url, close } = await listen((_request, _body, response) =>
    pulled ? sendJson(response, {}) : sendJson(response, { error: "model 'nope' not found" }, 404),
  );
  onTestFinished(close);
  const model = modelsFor({ OLLAMA_HOST: url })("nope");
  expect((await failureOf(model.profile())).message).toContain("ollama pull nope");
  pulled = true;
  expect((await model.profile()).window).toBe(8192);
});

it("loads the model with the window of real calls, again before it would be unloaded, and after a failure", async () => {
  const loads: unknown[] = [];
  const { url, close } = await listen((request, body, response) => {
    if (request.url === "/api/show") return sendJson(response, { model_info: { "llama.context_length": 2048 } });
    sendJson(response, {}, loads.push([request.url, JSON.parse(body.toString())]) === 1 ? 500 : 200);
  });
  vi.useFakeTimers({ toFake: ["setInterval"] });
  onTestFinished(() => {
    vi.useRealTimers();
    close();
  });
  keepWarm("anthropic/claude-sonnet-5-5", parseSettings({ OLLAMA_HOST: url }), createLog("silent"));
  expect(vi.getTimerCount()).toBe(0);

  keepWarm("ollama/small", parseSettings({ OLLAMA_HOST: url }), createLog("silent"));
  await eventually("the first load", () => loads.length === 1);
  vi.advanceTimersByTime(15 * 60_000);
  await eventually("the second load", () => loads.length === 2);
  const load = { model: "small", prompt: "", shift: false, keep_alive: "30m", options: { num_ctx: 2048 } };
  expect(loads).toMatchObject(Array(2).fill(["/api/generate", load]));
});

it("allows the silence in which a call is written as long as the wait for a first token", async () => {
  const { ask, replies } = await connect("ollama", { MODEL_IDLE_SECONDS: "0.1", MODEL_FIRST_TOKEN_SECONDS: "0.5" });
  replies({ chunks: stallAfter("I will look that up. ") });
  expect((await failureOf(ask())).message).toMatch(/mid-reply for 0.5 seconds.*MODEL_FIRST_TOKEN_SECONDS/);
});

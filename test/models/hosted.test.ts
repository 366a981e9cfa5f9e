import { expect, it, onTestFinished } from "vitest";
import type { Message } from "../../src/core/messages.ts";
import { unpricedWarning } from "../../src/models/prices.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { listen } from "../stand-ins/loopback.ts";
import type { Reply } from "../stand-ins/model.ts";
import { event } from "../stand-ins/models/dialect.ts";
import { afterRestart, connect, failureOf, type Provider, question } from "./harness.ts";

const PRICED: Provider[] = ["openai", "anthropic", "gemini", "deepseek", "openrouter"];

/** OpenRouter's form of an error from the provider behind it. */
function upstream(status: number | undefined, error: object | string): Reply {
  const raw = typeof error === "string" ? error : JSON.stringify({ type: "error", error });
  return { status, error: "Provider returned error", details: { code: 400, metadata: { raw, provider_name: "Any" } } };
}

function geminiQuota(quotaId: string, retryDelay: string): Reply {
  const details = [
    { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [{ quotaId }] },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay },
  ];
  return { status: 429, error: "You exceeded your current quota.", details: { details } };
}

it.each(PRICED)("knows the window and price of %s, and charges less for cached tokens", async (provider) => {
  const { model, ask, replies } = await connect(provider);
  replies({ text: "Paris" }, { text: "Paris", cached: 30 });
  const [cold, warm] = [(await ask()).usage, (await ask()).usage];
  expect(warm).toMatchObject({ input: cold.input, cached: 30 });
  expect(warm.cost).toBeGreaterThan(0);
  expect(warm.cost).toBeLessThan(cold.cost ?? 0);
  expect(await model.profile()).toMatchObject({ small: false, window: expect.toSatisfy((size) => size > 128_000) });
});

it("gives an Azure deployment no price and a safe window, which MODEL_CONTEXT overrides", async () => {
  const { model, ask } = await connect("azure");
  expect((await ask()).usage).not.toHaveProperty("cost");
  expect((await model.profile()).window).toBe(128_000);
  expect((await (await connect("azure", { MODEL_CONTEXT: "32000" })).model.profile()).window).toBe(32_000);
});

it.each(PRICED)("sends %s no temperature, and no cap that would starve its reasoning", async (provider) => {
  const { server, ask } = await connect(provider);
  await ask({ maxTokens: 777, stop: ["Observation:", "\n"] });
  expect(JSON.stringify(server.turns[0]?.body)).not.toMatch(/777|temperature/);
});

it("marks Anthropic's prompt for caching, after the system prompt and at the end", async () => {
  const { server, ask } = await connect("anthropic");
  await ask();
  const mark = { cache_control: { type: "ephemeral" } };
  expect(server.turns[0]?.body).toMatchObject({ ...mark, system: [mark] });
});

it.each<[Provider, string, Reply]>([
  ["openai", "temperature", { error: "Not with this model.", details: { param: "temperature" } }],
  ["openai", "reasoning", { error: "Your organization must be verified.", details: { param: "reasoning.summary" } }],
  ["anthropic", "cache_control", { error: "cache_control: Extra inputs are not permitted" }],
  ["openrouter", "cache_control", { error: "Unrecognized key: cache_control" }],
  ["openrouter", "temperature", upstream(400, { message: "`temperature` is deprecated for this model." })],
  ["gemini", "stream_options", { error: 'Invalid JSON payload received. Unknown name "stream_options"' }],
  ["custom", "stop", { error: "Unsupported parameter: 'stop' is not supported with this model." }],
  ["custom", "max_tokens", { error: "Use 'max_completion_tokens' instead.", details: { param: "max_tokens" } }],
])("drops what %s rejects (%s), and remembers", async (provider, field, rejection) => {
  const variables = { MODEL_TEMPERATURE: field === "temperature" ? "0.2" : "", MODEL_RETRIES: "0" };
  const { server, ask } = await connect(provider, variables);
  server.script = ({ body }) => (field in body ? { status: 400, ...rejection } : { text: "Paris" });
  for (const _ of [1, 2]) expect((await ask({ stop: ["Observation:"], maxTokens: 99 })).text).toBe("Paris");
  expect(server.turns.map(({ body }) => field in body)).toEqual([true, false, false]);
});

it("puts the schema in the prompt for a provider that cannot enforce one", async () => {
  const { server, ask, replies } = await connect("deepseek");
  replies({ status: 400, error: "This response_format type is unavailable now" }, { text: "{}" });
  await ask({ schema: { type: "object", required: ["city"] } });
  expect(server.turns[1]).toMatchObject({ schema: undefined, latest: expect.stringContaining('"required":["city"]') });
});

it.each<[Provider, string]>([
  ["anthropic", "messages.1.content.0: Invalid `signature` in `thinking` block"],
  ["anthropic", "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."],
  ["openai", "The encrypted content for item rs_1 could not be verified."],
])("goes on without earlier reasoning that %s no longer accepts", async (provider, error) => {
  const { server, ask, replies } = await connect(provider);
  replies({ reasoning: "Hm.", calls: [["web_search", { query: "x" }]] }, { status: 400, error }, { text: "Paris" });
  expect((await ask({ messages: [question, ...afterRestart(await ask())] })).text).toBe("Paris");
  expect(server.turns.map(({ body }) => /signature_\d/.test(JSON.stringify(body)))).toEqual([false, true, false]);
  expect(server.turns[2]?.body.thinking).toEqual(server.turns[0]?.body.thinking);
});

it.each<[Provider, Reply, string, RegExp]>([
  ["openai", { status: 429, details: { type: "insufficient_quota" } }, "permanent", /out of credit/],
  ["azure", { status: 429, details: { code: "project_spend_limit_exceeded" } }, "permanent", /spending limit/],
  ["azure", { status: 404, error: "The deployment does not exist." }, "permanent", /Check its name/],
  ["openai", { status: 429, headers: { "retry-after": "3600" } }, "temporary", /rate limit.* 60 minutes/],
  ["anthropic", { status: 400, error: "Your credit balance is too low." }, "permanent", /out of credit/],
  ["anthropic", { status: 413, details: { type: "request_too_large" } }, "overflow", /too long/],
  ["gemini", { status: 400, error: "API key not valid." }, "permanent", /MODEL_API_KEY/],
  ["openrouter", { status: 403, error: "Input was flagged." }, "refused", /flagged/],
  [
    "azure",
    { status: 400, error: "The prompt was filtered.", details: { code: "content_filter" } },
    "refused",
    /filter/,
  ],
  ["openrouter", upstream(400, { message: "prompt is too long: 9 tokens > 8 maximum" }), "overflow", /too long/],
  ["openrouter", upstream(undefined, "The input token count is over the limit"), "overflow", /too long/],
  ["openrouter", upstream(400, { message: "The region is closed." }), "rejected", /said: The region is closed/],
  ["gemini", geminiQuota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "0.01s"), "permanent", /daily quota/],
  ["openrouter", { error: "The maximum context length is 8 tokens.", details: { code: 400 } }, "overflow", /too long/],
  [
    "gemini",
    { raw: { type: "text/event-stream", body: event({ choices: [{ finish_reason: "content_filter" }] }) } },
    "refused",
    /content filter/,
  ],
])("does not retry when %s answers %j", async (provider, reply, kind, words) => {
  const { ask, replies } = await connect(provider);
  replies(reply, { text: "Paris" });
  expect(await failureOf(ask())).toMatchObject({ kind, message: expect.stringMatching(words) });
});

it("retries an error inside the stream when no text has been shown", async () => {
  const { ask, replies } = await connect("anthropic");
  replies({ reasoning: "Hm.", error: "Overloaded" }, { text: "Paris" });
  expect((await ask()).text).toBe("Paris");
});

it("reads from Gemini's error how long to wait", async () => {
  const { ask, replies } = await connect("gemini", { MODEL_RETRIES: "0" });
  replies(geminiQuota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", "45.8s"));
  expect(await failureOf(ask())).toMatchObject({ kind: "temporary", retryAfterMs: 45_800 });
});

it.each([
  ["openrouter/anthropic/claude-sonnet-5.5", { type: "ephemeral" }],
  ["openrouter/openai/gpt-5.4-mini", undefined],
])("asks OpenRouter for caching only where it is not automatic (%s)", async (MODEL, mark) => {
  const { server, ask } = await connect("openrouter", { MODEL });
  await ask();
  expect(server.turns[0]?.body.cache_control).toEqual(mark);
});

it.each<[Provider, Reply]>([
  ["anthropic", { status: 400, error: "messages.0.content.0.image.source.base64: image exceeds 5 MB maximum" }],
  ["openrouter", { status: 404, error: "No endpoints found that support image input" }],
])("goes on without a picture that %s rejects, and tells the model", async (provider, rejection) => {
  const { server, ask } = await connect(provider);
  server.script = ({ messages, latest }) => (messages[0]?.images ? rejection : { text: latest });
  const messages: Message[] = [{ role: "user", text: "Look.", images: [{ mediaType: "image/png", base64: "aGk=" }] }];
  expect((await ask({ messages })).text).toContain("cannot see images");
});

it.each<[string, Record<string, string>, RegExp | undefined]>([
  ["azure/our-deployment", {}, /RUN_DOLLARS will not.*set RUN_TOKENS\./],
  ["custom/gpt-5.4-mini", { RUN_TOKENS: "9000", USER_DAILY_DOLLARS: "5" }, /set USER_DAILY_TOKENS\./],
  ["anthropic/not-yet-listed", {}, /not known/],
  ["azure/our-deployment", { RUN_TOKENS: "9000" }, undefined],
  ["custom/any", { RUN_DOLLARS: "0" }, undefined],
  ["anthropic/claude-sonnet-5-5", {}, undefined],
  ["openrouter/vendor/new", {}, undefined],
  ["llama3.2", {}, undefined],
])("warns only when a budget in dollars cannot limit %s (%j)", async (name, variables, words) => {
  expect(await unpricedWarning(name, parseSettings(variables))).toEqual(words && expect.stringMatching(words));
});

it("names a proxy that is down, and not the model's address", async () => {
  const proxy = await listen(() => {});
  await proxy.close();
  const { ask } = await connect("openai", { HTTP_PROXY: proxy.url, NO_PROXY: "other.test", MODEL_RETRIES: "0" });
  expect((await failureOf(ask())).message).toMatch(/The proxy at .* cannot be reached.*HTTP_PROXY/);
});

it.each<Provider>(["custom", "openai", "anthropic"])(
  "reaches %s by the proxy, and names one that refuses",
  async (provider) => {
    const proxy = await listen((_request, _body, response) => response.writeHead(407).end());
    onTestFinished(proxy.close);
    const { server, ask } = await connect(provider, {
      HTTP_PROXY: proxy.url,
      NO_PROXY: "other.test",
      MODEL_RETRIES: "0",
    });
    expect((await failureOf(ask())).message).toMatch(/could not be reached\. The proxy .*password/);
    expect(server.turns).toEqual([]);
  },
);

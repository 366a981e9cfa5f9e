import { describe, expect, it } from "vitest";
import type { Message } from "../../src/core/messages.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { MODEL_KEY, type Reply } from "../stand-ins/model.ts";
import {
  afterRestart,
  connect,
  failureOf,
  modelsFor,
  type Provider,
  question,
  request,
  search,
  stallAfter,
} from "./harness.ts";

const PROVIDERS: Provider[] = ["ollama", "custom", "openai", "azure", "anthropic", "gemini", "deepseek", "openrouter"];
const SOON = { "retry-after-ms": "1" };
const twoSearches: Reply = {
  text: "Looking.",
  reasoning: "Two searches.",
  calls: [
    ["web_search", { query: "a" }],
    ["web_search", { query: "b" }],
  ],
};

describe.each(PROVIDERS)("%s", (provider) => {
  it("streams the text, keeps reasoning apart, and counts tokens", async () => {
    const { server, ask, replies, pieces } = await connect(provider);
    replies({ reasoning: "I know this.", chunks: ["Par", "is"] });
    const reply = await ask();
    expect(reply).toMatchObject({ text: "Paris", reasoning: "I know this.", calls: [] });
    expect(reply.usage).toMatchObject({ input: server.turns[0]?.tokens, output: 11 });
    expect(pieces.join("")).toBe("Paris");
    expect(server.turns[0]).toMatchObject({ system: "Be brief.", latest: question.text, tools: ["web_search"] });
  });

  it("sends exactly the body that `wire` shows", async () => {
    const { server, model, ask } = await connect(provider);
    await ask();
    expect(server.turns[0]?.body).toEqual(await model.wire(request));
  });

  it("reads parallel calls, and sends them back with their results and signatures after a restart", async () => {
    const { server, model, ask, replies } = await connect(provider);
    replies(twoSearches, { text: "Paris" });
    const reply = await ask();
    expect(reply.calls.map(({ args }) => args)).toEqual([{ query: "a" }, { query: "b" }]);
    const restarted = modelsFor(server.env[provider])(model.name);
    const messages = [question, ...afterRestart(reply)];
    await restarted.complete({ ...request, messages }, new AbortController().signal, () => {});
    expect(server.turns[1]?.results).toHaveLength(2);
    const returned = { ollama: /Looking/, custom: /Two searches/, deepseek: /Two searches/ }[provider as string];
    expect(JSON.stringify(server.turns[1]?.body)).toMatch(returned ?? /signature_\d/);
  });

  it("takes over a thread in which every other provider has made calls", async () => {
    const { server, ask, replies } = await connect(provider);
    const messages: Message[] = [question];
    replies(twoSearches);
    for (const other of PROVIDERS.filter((name) => name !== provider)) {
      const model = modelsFor(server.env[other])(server.env[other].MODEL);
      messages.push(
        ...afterRestart(await model.complete({ ...request, messages }, new AbortController().signal, () => {})),
      );
    }
    replies({ text: "Paris" });
    expect((await ask({ messages })).text).toBe("Paris");
    expect(server.turns.at(-1)?.results).toHaveLength(14);
  });

  it("accepts a history with an empty turn, turns that do not alternate, and odd ids and names", async () => {
    const { server, ask } = await connect(provider);
    const id = `functions.search:${"0".repeat(70)}`;
    const messages: Message[] = [
      question,
      { role: "assistant", text: "", calls: [] },
      { role: "user", text: "Well?" },
      { role: "assistant", text: "", calls: [{ id, name: "web search", args: {} }] },
      { role: "tool", callId: id, name: "web search", text: "" },
      { role: "user", text: "And Spain?" },
    ];
    expect((await ask({ messages })).text).toBe("Hello.");
    expect(server.turns[0]?.all).toMatch(/France.*Well\?.*Spain/s);
  });

  it("moves to the text protocol by itself when the server has no tools, and stays there", async () => {
    const { server, model, ask, replies } = await connect(provider, {}, { tools: false });
    replies(
      { text: "Thought: I will look.\nAction: web_search[France]\nObservation: invented" },
      { text: "Action: finish[Paris]" },
    );
    const reply = await ask();
    expect(reply.calls).toMatchObject([{ name: "web_search", args: { query: "France" } }]);
    expect((await ask({ messages: [question, ...afterRestart(reply)] })).text).toBe("Paris");
    expect((await model.profile()).nativeTools).toBe(false);
    expect(server.turns).toHaveLength(provider === "ollama" ? 2 : 3);
    expect(server.turns.at(-1)?.results).toEqual([expect.stringMatching(/^Observation: result/)]);
  });

  it("names the fix when native calls are demanded of a server that has none", async () => {
    const { ask } = await connect(provider, { MODEL_PROTOCOL: "native" }, { tools: false });
    expect((await failureOf(ask())).message).toContain("MODEL_PROTOCOL=text");
  });

  it("asks for JSON under a schema", async () => {
    const { server, ask, replies } = await connect(provider);
    const schema = { type: "object", properties: { city: { type: "string" } } };
    replies({ text: '{"city":"Paris"}' });
    expect((await ask({ schema })).text).toBe('{"city":"Paris"}');
    expect(server.turns[0]?.schema).toMatchObject(schema);
  });

  it("keeps the tools in the prompt but returns no calls when told to use none", async () => {
    const { server, ask, replies } = await connect(provider);
    replies(twoSearches);
    expect((await ask({ toolChoice: "none" })).calls).toEqual([]);
    expect(server.turns[0]?.tools).toEqual(["web_search"]);
  });

  it("sends an image if the model can see, and otherwise tells it of the image", async () => {
    const { server, model, ask } = await connect(provider, {}, { vision: true });
    await ask({ messages: [{ role: "user", text: "Look.", images: [{ mediaType: "image/png", base64: "aGk=" }] }] });
    const sees = provider !== "custom" && provider !== "deepseek";
    expect((await model.profile()).vision).toBe(sees);
    expect(server.turns[0]?.messages[0]?.images).toBe(sees ? 1 : 0);
    expect(server.turns[0]?.latest.includes("cannot see images")).toBe(!sees);
  });

  it("says when a reply reached the output limit", async () => {
    const { ask, replies } = await connect(provider);
    replies({ text: "The capital is", cutOff: true });
    expect(await ask()).toMatchObject({ text: "The capital is", cutOff: true });
  });

  it("never completes a call that was cut off", async () => {
    const { ask, replies } = await connect(provider);
    replies({ calls: [["web_search", '{"query":"sol']], cutOff: true });
    expect(await ask()).toMatchObject({ calls: [], problem: { correction: expect.any(String) } });
  });

  it.each(["quietly", "abruptly"] as const)("fails when a stream ends %s, then answers again", async (breaks) => {
    const { ask, replies } = await connect(provider, { MODEL_RETRIES: "0" });
    replies({ calls: [["web_search", '{"query":"sol']], breaks }, { text: "Paris" });
    expect((await failureOf(ask())).kind).toBe("temporary");
    expect((await ask()).text).toBe("Paris");
  });

  it("retries temporary failures up to MODEL_RETRIES", async () => {
    const { server, ask, replies } = await connect(provider, { MODEL_RETRIES: "2" });
    const busy = { status: 503, error: "server busy", headers: SOON };
    replies({ status: 429, headers: SOON }, busy, { text: "Paris" }, busy);
    expect((await ask()).text).toBe("Paris");
    expect(await failureOf(ask())).toMatchObject({
      kind: "temporary",
      message: expect.stringContaining("server busy"),
    });
    expect(server.turns).toHaveLength(6);
  });

  it("does not retry once text has been shown", async () => {
    const { server, ask, replies } = await connect(provider);
    replies({ text: "The capital of France is ", error: "unexpected EOF" });
    expect(await failureOf(ask())).toMatchObject({
      kind: "temporary",
      message: expect.stringContaining("unexpected EOF"),
    });
    expect(server.turns).toHaveLength(1);
  });

  it("does not retry a refusal, and quotes it without the key", async () => {
    const { server, ask, replies } = await connect(provider, { MODEL_API_KEY: MODEL_KEY });
    replies({ status: 400, error: `${MODEL_KEY} may not do that` });
    expect(await failureOf(ask())).toMatchObject({
      kind: "rejected",
      message: expect.stringMatching(/said: \[key\] may not/),
    });
    expect(server.turns).toHaveLength(1);
  });

  it("names the variable that holds a wrong key", async () => {
    const { ask } = await connect(provider, { MODEL_API_KEY: "wrong-secret" });
    const { kind, message } = await failureOf(ask());
    expect([kind, message.includes("MODEL_API_KEY"), message.includes("wrong-secret")]).toEqual([
      "permanent",
      true,
      false,
    ]);
  });

  it("reports an overflow as one", async () => {
    const { server, ask } = await connect(provider, {}, { window: 2048 });
    expect((await failureOf(ask({ system: "word ".repeat(2000) }))).kind).toBe("overflow");
    expect(server.turns).toHaveLength(1);
  });

  it("says what to check when the server is down", async () => {
    const { server, ask } = await connect(provider, { MODEL_RETRIES: "0" });
    server.close();
    const message = expect.stringMatching(/could not be reached.*(OLLAMA_HOST|MODEL_URL)/);
    expect(await failureOf(ask())).toMatchObject({ kind: "temporary", message });
  });

  it.each([[[]], [["The capital of France is "]]])("hangs up when cancelled after %j", async (sent) => {
    const { server, ask, replies, pieces } = await connect(provider);
    const stop = new AbortController();
    replies({ chunks: stallAfter(...sent) });
    const failure = failureOf(ask({}, stop.signal));
    await eventually("the stream", () => server.turns.length > 0 && pieces.length >= sent.length);
    stop.abort(new Error("stopped"));
    expect(await failure).toBe(stop.signal.reason);
    await eventually("the hang-up", () => server.turns[0]?.cancelled);
  });

  it.each([
    ["MODEL_FIRST_TOKEN_SECONDS", []],
    ["MODEL_IDLE_SECONDS", ["Par"]],
  ])("gives up after %s of silence", async (setting, sent) => {
    const { ask, replies } = await connect(provider, { MODEL_IDLE_SECONDS: "0.1", [setting]: "0.15" });
    replies({ chunks: stallAfter(...sent) });
    const failure = await failureOf(ask({ tools: [] }));
    expect(failure).toMatchObject({ kind: "temporary", message: expect.stringContaining(setting) });
  });

  it("retries a reply that breaks off when nobody has seen its text", async () => {
    const { model, replies } = await connect(provider);
    replies({ text: "The capital of France is ", error: "unexpected EOF" }, { text: "Paris" });
    expect((await model.complete(request, new AbortController().signal)).text).toBe("Paris");
  });

  it("hangs up on a reply that never ends, keeps its start, and counts all of it", async () => {
    const { server, ask, replies } = await connect(provider, { MODEL_CONTEXT: "8192" });
    replies({ chunks: stallAfter(...Array(20).fill("It is fine. ".repeat(1000))) });
    const { text, cutOff, usage } = await ask();
    expect([text.slice(0, 11), text.length <= 4000, cutOff]).toEqual(["It is fine.", true, true]);
    expect(usage.output).toBeGreaterThan(30_000);
    await eventually("the hang-up", () => server.turns[0]?.cancelled);
  });

  it.each<[string, Reply]>([
    ["reasoning", { reasoning: "Hm. ".repeat(40_000), chunks: stallAfter() }],
    ["a call", { calls: [["web_search", { query: "tide ".repeat(40_000) }]] }],
  ])("takes %s without end as an unusable reply", async (_, reply) => {
    const { ask, replies } = await connect(provider, { MODEL_CONTEXT: "8192" });
    replies(reply);
    expect(await ask()).toMatchObject({ calls: [], problem: { correction: expect.stringContaining("without end") } });
  });

  it("sends no half of a character, wherever text was cut", async () => {
    const { server, ask } = await connect(provider);
    const cut = "🌊🌊".slice(0, 3);
    const messages: Message[] = [
      { role: "user", text: cut },
      { role: "assistant", text: cut, calls: [{ id: "a", name: "web_search", args: { query: cut } }] },
      { role: "tool", callId: "a", name: "web_search", text: cut },
    ];
    await ask({ system: cut, messages, tools: [{ ...search, description: cut }] });
    expect(JSON.stringify(server.turns[0]?.body).match(/🌊\uFFFD/g)).toHaveLength(6);
  });
});

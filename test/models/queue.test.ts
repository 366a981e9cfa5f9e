import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { createFairQueue } from "../../src/models/fair-queue.ts";
import { createModels } from "../../src/models/index.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { connect, failureOf, request, stallAfter } from "./harness.ts";

it("lets threads take turns, however many calls one has queued", async () => {
  const queue = createFairQueue(1);
  const order: string[] = [];
  await Promise.all(
    [..."aaaabbc"].map((thread) => queue(thread, new AbortController().signal, async () => order.push(thread))),
  );
  expect(order.join("")).toBe("abcabaa");
});

it("sends Ollama one call at a time, drops a cancelled one, and times a call only once it runs", async () => {
  const { server, ask, replies, pieces } = await connect("ollama", { MODEL_FIRST_TOKEN_SECONDS: "1" });
  const [first, second] = [new AbortController(), new AbortController()];
  replies({ chunks: stallAfter("A long story begins ") }, { text: "Paris" });
  const running = failureOf(ask({ thread: "a", tools: [] }, first.signal));
  await eventually("the first call", () => pieces.length > 0);
  const cancelled = failureOf(ask({ thread: "b" }, second.signal));
  const patient = ask({ thread: "c" });
  await sleep(1100);
  second.abort();
  expect(await cancelled).toBe(second.signal.reason);
  expect(server.turns).toHaveLength(1);
  first.abort();
  await running;
  expect((await patient).text).toBe("Paris");
  expect(server.turns).toHaveLength(2);
});

it("sends a hosted provider many calls at once", async () => {
  const { server, ask } = await connect("openai");
  server.script = async () => {
    await eventually("all the calls", () => server.turns.length === 10);
    return { text: "Paris" };
  };
  const replies = await Promise.all([..."0123456789"].map((thread) => ask({ thread })));
  expect(replies.map(({ text }) => text)).toEqual(Array(10).fill("Paris"));
});

it.each([
  ["cluster", ["model:custom"]],
  ["worker", []],
])("with MODEL_CONCURRENCY_SCOPE=%s, takes these of the cluster's slots: %j", async (scope, expected) => {
  const { server } = await connect("custom");
  const taken: string[] = [];
  const slots = (name: string) => (_signal, job) => taken.push(name) && job();
  const settings = parseSettings(server.env.custom, { MODEL_CONCURRENCY_SCOPE: scope });
  await createModels(settings, console, slots)(settings.MODEL).complete(request, new AbortController().signal);
  expect(taken).toEqual(expected);
});

it("can be cancelled while it waits to retry", async () => {
  const { server, ask, replies } = await connect("custom");
  const stop = new AbortController();
  replies({ status: 429, headers: { "retry-after": "59" } });
  const failure = failureOf(ask({}, stop.signal));
  await eventually("the first try", () => server.turns.length > 0);
  await sleep(50);
  stop.abort();
  expect(await failure).toBe(stop.signal.reason);
});

it("gives a thread's second call its turn while other threads keep the queue full", async () => {
  const queue = createFairQueue(1);
  const order: string[] = [];
  const call = (thread: string) => queue(thread, new AbortController().signal, async () => order.push(thread));
  const busy = async (thread: string) => {
    for (let step = 0; step < 10; step++) await call(thread);
  };
  await Promise.all([call("a"), call("a"), busy("b"), busy("c")]);
  expect(order.lastIndexOf("a")).toBeLessThan(6);
});

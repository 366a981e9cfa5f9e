import { expect, onTestFinished } from "vitest";
import type { Message, ModelReply } from "../../src/core/messages.ts";
import type { ModelError, ModelRequest } from "../../src/core/ports/model.ts";
import { createModels } from "../../src/models/index.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { type ModelOptions, type ModelStandIn, type Reply, startModel } from "../stand-ins/model.ts";

export type Provider = keyof ModelStandIn["env"];

export const search = {
  name: "web_search",
  description: "Search the web.",
  parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
};
export const question: Message = { role: "user", text: "What is the capital of France?" };
export const request: ModelRequest = { thread: "a", system: "Be brief.", messages: [question], tools: [search] };

const quiet = () => {};
export const modelsFor = (...variables: Record<string, string>[]) =>
  createModels(parseSettings(...variables), { debug: quiet, info: quiet, warn: quiet, error: quiet });

export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    () => expect.unreachable("it should have failed"),
    (error) => error as ModelError,
  );

/** Sends these pieces and then never another. */
export async function* stallAfter(...pieces: string[]) {
  yield* pieces;
  await new Promise(() => {});
}

/** The reply and its results as the journal gives them back after a restart. */
export function afterRestart({ text, calls, opaque }: ModelReply): Message[] {
  const results = calls.map(({ id, name }) => ({ role: "tool", callId: id, name, text: `result of ${id}` }));
  return JSON.parse(JSON.stringify([{ role: "assistant", text, calls, opaque }, ...results]));
}

/** A model on a stand-in of its own. The test fails if any request breaks the provider's rules. */
export async function connect(provider: Provider, variables: Record<string, string> = {}, options?: ModelOptions) {
  const server = await startModel(options);
  onTestFinished(() => {
    server.close();
    expect(server.violations).toEqual([]);
  });
  const env = { ...server.env[provider], ...variables };
  const model = modelsFor(env)(env.MODEL);
  const pieces: string[] = [];
  const ask = (more: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    model.complete({ ...request, ...more }, signal, (piece) => pieces.push(piece));
  /** The last reply repeats. */
  const replies = (...list: Reply[]) => {
    server.script = () => (list.length > 1 ? list.shift() : list[0]) as Reply;
  };
  return { server, model, pieces, ask, replies };
}

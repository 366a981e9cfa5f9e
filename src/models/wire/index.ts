import { setTimeout as sleep } from "node:timers/promises";
import { isRecord, type JsonSchema, type Message } from "../../core/messages.ts";
import { type Model, ModelError, type ModelProfile, type ModelRequest } from "../../core/ports/model.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import type { Adapter, Body, Output } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { explain, type Failure, failureOf, NoToolsError, refusal } from "../failure.ts";
import type { FairQueue } from "../fair-queue.ts";
import { usageOf } from "../prices.ts";
import { sendWithLimits } from "./limits.ts";
import { Rejections, withoutImages, withoutRejected } from "./rejections.ts";
import { replyOf } from "./reply.ts";

const PROFILE_LIMIT_MS = 30_000;
const LONGEST_WAIT_MS = 60_000;

/** A message or a tool never changes, so each is mended once however long the run. */
const mended = new WeakMap<object, unknown>();

/** Text that was cut through an emoji holds half a character, for which providers reject the whole request. */
function wellFormed<Data>(data: Data): Data {
  if (typeof data === "string") return data.replace(/\p{Surrogate}/gu, "\uFFFD") as Data;
  if (Array.isArray(data)) return data.map(wellFormed) as Data;
  if (!isRecord(data)) return data;
  if (!mended.has(data)) mended.set(data, Object.fromEntries(Object.entries(data).map(wellFormed)));
  return mended.get(data) as Data;
}

/** llama.cpp spells a string's length out in its grammar, and Ollama crashes on a long one. The reply is checked anyway. */
function withoutLengths(schema: JsonSchema): JsonSchema {
  return JSON.parse(
    JSON.stringify(schema, (key, value) => (key === "maxLength" && !isRecord(value) ? undefined : value)),
  );
}

/** Providers refuse an assistant turn that holds nothing. */
function hasContent(message: Message): boolean {
  return message.role !== "assistant" || message.text.trim() !== "" || message.calls.length > 0;
}

/** Gives an adapter what every provider needs alike: a turn in the queue, retries, and errors in plain words. */
export function wireModel(endpoint: Endpoint, adapter: Adapter, queue: FairQueue, settings: Settings, log: Log): Model {
  const { name } = endpoint;
  const rejections = new Rejections(adapter);
  let known: ModelProfile | undefined;

  /** Waits before the next try, or throws when there should be none. */
  async function backOff(failure: Failure, retries: number, signal?: AbortSignal): Promise<void> {
    const error = explain(failure, endpoint);
    const wait = error.retryAfterMs ?? Math.min(500 * 2 ** retries, 8000) * (0.75 + Math.random() / 4);
    // A server that refuses connections is seldom back within seconds, so people are told sooner.
    const allowed = Math.min(settings.MODEL_RETRIES, failure.network === "ECONNREFUSED" ? 2 : Infinity);
    if (error.kind !== "temporary" || retries >= allowed || wait > LONGEST_WAIT_MS) throw error;
    log.warn({ model: name, reason: error.message, waitMs: Math.round(wait) }, "retrying the model");
    await sleep(wait, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }

  async function profile(): Promise<ModelProfile> {
    for (let retries = 0; !known; retries++) {
      const limit = AbortSignal.timeout(PROFILE_LIMIT_MS);
      try {
        known = await adapter.profile(limit);
      } catch (error) {
        if (limit.aborted) throw explain({ message: "", labels: "", network: "ETIMEDOUT" }, endpoint);
        await backOff(failureOf(error), retries);
      }
    }
    return known;
  }

  async function wire(request: ModelRequest): Promise<Body> {
    const current = await profile();
    const messages = (current.vision ? request.messages : request.messages.map(withoutImages)).filter(hasContent);
    const temperature = request.temperature ?? settings.MODEL_TEMPERATURE;
    const schema = request.schema && withoutLengths(request.schema);
    const build = (): Body =>
      adapter.body(wellFormed({ ...request, unlisted: [], messages, temperature, schema }), current);
    let body = build();
    if (request.schema && rejections.includes(adapter.schemaField, body[adapter.schemaField])) {
      const text = `Reply with only JSON that fits this schema: ${JSON.stringify(request.schema)}`;
      messages.push({ role: "user", text });
      body = build();
    }
    return Object.fromEntries(
      Object.entries(body).filter(([field, value]) => value !== undefined && !rejections.includes(field, value)),
    );
  }

  /** The request to send next, when the server has named a part of this one that we can do without. */
  function amended(request: ModelRequest, body: Body, failure: Failure): ModelRequest | undefined {
    const error = explain(failure, endpoint);
    if (known && error instanceof NoToolsError) known = { ...known, nativeTools: false };
    // OpenRouter answers 404 when none of a model's providers takes a part of the request.
    const unrouted = /no endpoints found that support/i.test(failure.message);
    if (!unrouted && !(error.kind === "rejected" && [400, 422].includes(failure.status ?? 0))) return undefined;
    const field = rejections.learn(failure, body);
    const messages = field ? request.messages : withoutRejected(failure, request.messages);
    if (messages) log.info({ model: name, field, reason: error.message }, "asking again without what was rejected");
    return messages && { ...request, messages };
  }

  async function send(first: ModelRequest, signal: AbortSignal, onText?: (piece: string) => void): Promise<Output> {
    let shown = false;
    function show(piece: string): void {
      shown = onText !== undefined;
      onText?.(piece);
    }
    const limits = { name, settings, window: (await profile()).window };
    let request = first;
    let retries = 0;
    while (true) {
      const body = await wire(request);
      try {
        return await queue(request.thread, signal, () => sendWithLimits(adapter, body, limits, signal, show));
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof ModelError) throw error;
        const failure = failureOf(error);
        // A second try would show its text after the first's.
        if (shown) throw explain(failure, endpoint);
        const next = amended(request, body, failure);
        if (next) request = next;
        else await backOff(failure, retries++, signal);
      }
    }
  }

  return {
    name,
    profile,
    wire,
    async complete(request, signal, onText) {
      const output = await send(request, signal, onText);
      if (output.end === "refused") throw refusal(name, output.refusal);
      return { ...replyOf(output, name), usage: await usageOf(endpoint, request, output) };
    },
  };
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Message } from "../../core/messages.ts";
import { type Model, ModelError, type ModelProfile, type ModelRequest } from "../../core/ports/model.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import type { Adapter, Body, Output } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { explain, type Failure, failureOf, NoToolsError, rejectedField, rejectsReasoning } from "../failure.ts";
import type { FairQueue } from "../fair-queue.ts";
import { usageOf } from "../prices.ts";
import { sendWithTimeouts } from "./limits.ts";
import { replyOf } from "./reply.ts";

const PROFILE_LIMIT_MS = 30_000;
const LONGEST_WAIT_MS = 60_000;

function withoutImages(message: Message): Message {
  if (message.role !== "user" || !message.images?.length) return message;
  return { role: "user", text: `${message.text}\n[An image was attached, but you cannot see images.]` };
}

function withoutOpaque(message: Message): Message {
  return message.role === "assistant" ? { ...message, opaque: undefined } : message;
}

/** Providers refuse an assistant turn that holds nothing. */
function hasContent(message: Message): boolean {
  return message.role !== "assistant" || message.text.trim() !== "" || message.calls.length > 0;
}

/** Gives an adapter what every provider needs alike: a turn in the queue, retries, and errors in plain words. */
export function wireModel(endpoint: Endpoint, adapter: Adapter, queue: FairQueue, settings: Settings, log: Log): Model {
  const { name } = endpoint;
  const rejected = new Set<string>();
  let known: ModelProfile | undefined;

  /** Waits before the next try, or throws when there should be none. */
  async function backOff(failure: Failure, retries: number, signal?: AbortSignal): Promise<void> {
    const error = explain(failure, endpoint);
    const wait = error.retryAfterMs ?? Math.min(500 * 2 ** retries, 8000) * (0.75 + Math.random() / 4);
    // A server that is not running is not about to be, and people should hear so soon.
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
    if (request.schema && rejected.has(adapter.schemaField)) {
      const text = `Reply with only JSON that fits this schema: ${JSON.stringify(request.schema)}`;
      messages.push({ role: "user", text });
    }
    const temperature = request.temperature ?? settings.MODEL_TEMPERATURE;
    const body = adapter.body({ ...request, messages, temperature }, current);
    return Object.fromEntries(Object.entries(body).filter(([key, value]) => value !== undefined && !rejected.has(key)));
  }

  /** Remembers what the server says that it cannot take. True when the next request will be without it. */
  function learn(failure: Failure, body: Body): boolean {
    if (known && explain(failure, endpoint) instanceof NoToolsError) {
      known = { ...known, nativeTools: false };
      return false;
    }
    const sent = adapter.optional.filter((field) => field in body);
    const field = rejectedField(failure, sent);
    if (!field) return false;
    log.info({ model: name, field }, "the model rejects a parameter, so it is left out from now on");
    rejected.add(field);
    return true;
  }

  async function send(request: ModelRequest, signal: AbortSignal, onText: (piece: string) => void): Promise<Output> {
    let shown = false;
    function show(piece: string): void {
      shown = true;
      onText(piece);
    }
    let sending = request;
    let retries = 0;
    while (true) {
      const body = await wire(sending);
      try {
        return await queue(request.thread, signal, () => sendWithTimeouts(name, adapter, body, settings, signal, show));
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof ModelError) throw error;
        const failure = failureOf(error);
        // A second try would show its text after the first's.
        if (shown) throw explain(failure, endpoint);
        if (learn(failure, body)) continue;
        if (sending === request && rejectsReasoning(failure)) {
          sending = { ...request, messages: request.messages.map(withoutOpaque) };
        } else await backOff(failure, retries++, signal);
      }
    }
  }

  return {
    name,
    profile,
    wire,
    async complete(request, signal, onText) {
      const output = await send(request, signal, onText);
      if (output.end === "refused") {
        throw new ModelError("permanent", `The content filter of ${name} stopped the reply. Try other words.`);
      }
      return { ...replyOf(output, name), usage: await usageOf(endpoint, request, output) };
    },
  };
}

import type { Model } from "../core/ports/model.ts";
import type { Log } from "../core/ports/store.ts";
import type { Settings } from "../settings/index.ts";
import { fullModelName, type Provider, parseModelName } from "../settings/model-names.ts";
import type { Store } from "../store/store.ts";
import type { Adapter } from "./adapter.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { NoToolsError } from "./failure.ts";
import { createFairQueue, type FairQueue } from "./fair-queue.ts";
import { withProtocol } from "./protocol/index.ts";
import { wireModel } from "./wire/index.ts";

const HOSTED_CONCURRENCY = 64;

function loadAdapter(provider: Provider): Promise<{ createAdapter(endpoint: Endpoint, settings: Settings): Adapter }> {
  if (provider === "ollama") return import("./providers/ollama.ts");
  if (provider === "anthropic") return import("./providers/anthropic.ts");
  if (provider === "openai" || provider === "azure") return import("./providers/responses.ts");
  return import("./providers/chat-completions.ts");
}

/** The model as its provider serves it, without the text protocol or any reading of its replies. */
export async function connectBare(name: string, settings: Settings, queue: FairQueue, log: Log): Promise<Model> {
  const endpoint = endpointOf(name, settings);
  const { createAdapter } = await loadAdapter(endpoint.provider);
  return wireModel(endpoint, createAdapter(endpoint, settings), queue, settings, log);
}

/** A refusal of tools corrects the model's profile, so the second try speaks the text protocol. */
function withTextFallback(model: Model): Model {
  return {
    ...model,
    complete: (request, signal, onText) =>
      model.complete(request, signal, onText).catch((error: unknown) => {
        if (!(error instanceof NoToolsError)) throw error;
        return model.complete(request, signal, onText);
      }),
  };
}

function onFirstUse(name: string, load: () => Promise<Model>): Model {
  let loading: Promise<Model> | undefined;
  const loaded = (): Promise<Model> => (loading ??= load());
  return {
    name,
    profile: async () => (await loaded()).profile(),
    wire: async (request) => (await loaded()).wire(request),
    complete: async (request, signal, onText) => (await loaded()).complete(request, signal, onText),
  };
}

/** Returns the model of each name. Nothing is loaded, checked or contacted until a model is used. */
export function createModels(settings: Settings, log: Log, slots?: Store["slots"]): (name: string) => Model {
  const models = new Map<string, Model>();
  const queues = new Map<Provider, FairQueue>();

  async function connect(name: string): Promise<Model> {
    const { provider } = parseModelName(name);
    // Ollama accepts any number of requests and works on one, in no fair order.
    const limit = settings.MODEL_CONCURRENCY ?? (provider === "ollama" ? 1 : HOSTED_CONCURRENCY);
    const shared = settings.MODEL_CONCURRENCY_SCOPE === "cluster" ? slots : undefined;
    const queue = queues.get(provider) ?? createFairQueue(limit, shared?.(`model:${provider}`, limit));
    queues.set(provider, queue);
    const model = withProtocol(await connectBare(name, settings, queue, log), settings.MODEL_PROTOCOL);
    return settings.MODEL_PROTOCOL === "auto" ? withTextFallback(model) : model;
  }

  return (given) => {
    const name = fullModelName(given);
    const model = models.get(name) ?? onFirstUse(name, () => connect(name));
    models.set(name, model);
    return model;
  };
}

import { z } from "zod";
import { UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { explain, failureOf } from "./failure.ts";
import { modelFetch, SDK_OPTIONS } from "./providers/http.ts";

/** One vector of length 1 for each text. */
export async function embed(
  name: string,
  settings: Settings,
  texts: string[],
  signal: AbortSignal,
): Promise<Float32Array[]> {
  const endpoint = endpointOf(name, settings);
  if (endpoint.provider === "anthropic" || endpoint.provider === "deepseek")
    throw new UserError(`${endpoint.provider} has no embedding models. Set EMBEDDING_MODEL to another provider's.`);
  const request = endpoint.provider === "ollama" ? fromOllama : fromOpenAi;
  const reply = await request(endpoint, texts, signal).catch((error: unknown) => {
    throw explain(failureOf(error), endpoint);
  });
  const vectors = z.array(z.array(z.number()).min(1)).length(texts.length).safeParse(reply).data;
  if (!vectors) throw new UserError(`${name} gave no embeddings. Set EMBEDDING_MODEL to an embedding model.`);
  return vectors.map((vector) => {
    const length = Math.hypot(...vector) || 1;
    return Float32Array.from(vector, (number) => number / length);
  });
}

async function fromOllama({ model, url, key }: Endpoint, input: string[], signal: AbortSignal): Promise<unknown> {
  const { Ollama } = await import("ollama");
  const headers = key ? { Authorization: `Bearer ${key}` } : undefined;
  const client = new Ollama({ host: url, headers, fetch: (to, init) => modelFetch(to, { ...init, signal }) });
  return (await client.embed({ model, input })).embeddings;
}

async function fromOpenAi({ model, url, key }: Endpoint, input: string[], signal: AbortSignal): Promise<unknown> {
  const { OpenAI } = await import("openai");
  // Left undefined, these would be read from OpenAI's variables and sent to another company.
  const identity = { apiKey: key ?? "none", organization: null, project: null };
  const defaultHeaders = key ? undefined : { Authorization: null };
  const client = new OpenAI({ ...SDK_OPTIONS, ...identity, baseURL: url, defaultHeaders });
  // The SDK would ask for base64, which not every server can give.
  const { data } = await client.embeddings.create({ model, input, encoding_format: "float" }, { signal });
  return data.toSorted((one, other) => one.index - other.index).map(({ embedding }) => embedding);
}

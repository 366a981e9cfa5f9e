import { z } from "zod";
import { UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { explain, failureOf } from "./failure.ts";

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
  const reply = await request(endpoint, settings, texts, signal).catch((error: unknown) => {
    throw explain(failureOf(error), endpoint);
  });
  const vectors = z.array(z.array(z.number()).min(1)).length(texts.length).safeParse(reply).data;
  if (!vectors) throw new UserError(`${name} gave no embeddings. Set EMBEDDING_MODEL to an embedding model.`);
  return vectors.map((vector) => {
    const length = Math.hypot(...vector) || 1;
    return Float32Array.from(vector, (number) => number / length);
  });
}

async function fromOllama(
  endpoint: Endpoint,
  settings: Settings,
  input: string[],
  signal: AbortSignal,
): Promise<unknown> {
  const { clientFor } = await import("./providers/ollama.ts");
  return (await clientFor(endpoint, settings, signal).embed({ model: endpoint.model, input })).embeddings;
}

async function fromOpenAi(
  endpoint: Endpoint,
  settings: Settings,
  input: string[],
  signal: AbortSignal,
): Promise<unknown> {
  const client = (await import("./providers/openai-client.ts")).clientFor(endpoint, settings);
  // The SDK would ask for base64, which not every server can give.
  const { data } = await client.embeddings.create(
    { model: endpoint.model, input, encoding_format: "float" },
    { signal },
  );
  return data.toSorted((one, other) => one.index - other.index).map(({ embedding }) => embedding);
}

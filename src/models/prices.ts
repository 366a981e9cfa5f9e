import { estimateTokenCount } from "tokenx";
import type { Usage } from "../core/messages.ts";
import type { ModelRequest } from "../core/ports/model.ts";
import type { Output } from "./adapter.ts";
import type { Endpoint } from "./endpoint.ts";

/** For a hosted model that is newer than the price list. No current one has less. */
const UNLISTED_WINDOW = 128_000;

async function lookUp(
  { provider, model }: Endpoint,
  tokens: Record<string, number>,
): Promise<{ cost?: number; window?: number }> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const price = calcPrice(tokens, model, { providerId: provider === "gemini" ? "google" : provider });
  return { cost: price?.total_price, window: price?.model.context_window };
}

export async function hostedWindow(endpoint: Endpoint): Promise<number> {
  return (await lookUp(endpoint, {})).window ?? UNLISTED_WINDOW;
}

/** Budgets need a count even from a server that reports none. */
function estimate({ system, messages, tools }: ModelRequest, { text, reasoning, calls }: Output): Usage {
  return {
    input: estimateTokenCount([system, JSON.stringify(tools), ...messages.map((message) => message.text)].join("\n")),
    output: estimateTokenCount([reasoning, text, ...calls.map(({ json }) => json)].join("\n")),
  };
}

export async function usageOf(endpoint: Endpoint, request: ModelRequest, output: Output): Promise<Usage> {
  const usage = output.usage ?? estimate(request, output);
  if (endpoint.provider === "ollama") return { ...usage, cost: 0 };
  if (endpoint.provider === "custom" || usage.cost !== undefined) return usage;
  // The library throws on counts that do not add up, and a reply is worth more than its price.
  const priced = await lookUp(endpoint, {
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_read_tokens: usage.cached ?? 0,
    cache_write_tokens: output.cacheWrites ?? 0,
  }).catch(() => undefined);
  return priced?.cost === undefined ? usage : { ...usage, cost: priced.cost };
}

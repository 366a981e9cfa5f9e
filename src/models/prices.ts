import { estimateTokenCount } from "tokenx";
import type { Usage } from "../core/messages.ts";
import type { ModelRequest } from "../core/ports/model.ts";
import type { Settings } from "../settings/index.ts";
import { parseModelName } from "../settings/model-names.ts";
import type { Output } from "./adapter.ts";
import type { Endpoint } from "./endpoint.ts";

/** The window of a hosted model that is newer than the price list. No current model has a smaller one. */
const UNLISTED_WINDOW = 128_000;

async function lookUp(
  { provider, model }: Pick<Endpoint, "provider" | "model">,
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
function estimate({ system, messages, tools }: ModelRequest, output: Output): Usage {
  const { text, reasoning, calls, discarded = 0 } = output;
  return {
    input: estimateTokenCount([system, JSON.stringify(tools), ...messages.map((message) => message.text)].join("\n")),
    output:
      estimateTokenCount([reasoning, text, ...calls.map(({ json }) => json)].join("\n")) + Math.ceil(discarded / 4),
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

/** A model with no known price counts as free, so a budget in dollars never stops it. Says so, where that matters. */
export async function unpricedWarning(name: string, settings: Settings): Promise<string | undefined> {
  const parsed = parseModelName(name);
  const budgets = (["RUN", "USER_DAILY", "CHANNEL_DAILY"] as const).filter(
    (budget) => settings[`${budget}_DOLLARS`] > 0 && settings[`${budget}_TOKENS`] === 0,
  );
  // Ollama is free, and OpenRouter gives the cost with each reply.
  if (budgets.length === 0 || parsed.provider === "ollama" || parsed.provider === "openrouter") return undefined;
  if (parsed.provider !== "custom" && (await lookUp(parsed, {})).cost !== undefined) return undefined;
  const [dollars, tokens] = ["DOLLARS", "TOKENS"].map((unit) => budgets.map((one) => `${one}_${unit}`).join(" and "));
  return `The price of ${name} is not known, so ${dollars} will not limit it. If you pay for it, set ${tokens}.`;
}

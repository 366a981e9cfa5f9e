import { ModelError } from "../core/ports/model.ts";
import type { Settings } from "../settings/index.ts";
import { chooseModel, HOSTED, type Provider, parseModelName } from "../settings/model-names.ts";

/** Where one model is served. The `...Variable` fields are what an error tells the operator to check. */
export interface Endpoint {
  /** `provider/name`. */
  name: string;
  provider: Provider;
  model: string;
  url: string;
  urlVariable: string;
  key: string | undefined;
  keyVariable: string;
}

type Address = [url: string | undefined, variable: string];

function usualAddress(provider: Provider, settings: Settings): Address {
  const openaiVariable = settings.OPENAI_ENDPOINT && !settings.OPENAI_BASE_URL ? "OPENAI_ENDPOINT" : "OPENAI_BASE_URL";
  const addresses: Record<Provider, Address> = {
    ollama: [settings.OLLAMA_HOST, "OLLAMA_HOST"],
    openai: [settings[openaiVariable] ?? "https://api.openai.com/v1", openaiVariable],
    azure: [settings.AZURE_OPENAI_ENDPOINT, "AZURE_OPENAI_ENDPOINT"],
    anthropic: [settings.ANTHROPIC_BASE_URL ?? "https://api.anthropic.com", "ANTHROPIC_BASE_URL"],
    gemini: ["https://generativelanguage.googleapis.com/v1beta/openai", "MODEL_URL"],
    deepseek: ["https://api.deepseek.com", "MODEL_URL"],
    openrouter: ["https://openrouter.ai/api/v1", "MODEL_URL"],
    custom: [undefined, "MODEL_URL"],
  };
  return addresses[provider];
}

/** People paste these addresses with and without the API's own path. */
function baseOf(provider: Provider, address: string): string {
  const url = new URL(address);
  const base = url.origin + url.pathname.replace(/\/$/, "").replace(/\/(chat\/completions|responses|messages)$/, "");
  if (provider === "azure") return `${base.replace(/\/openai(\/v1|\/deployments\/[^/]+)?$/, "")}/openai/v1`;
  return provider === "anthropic" || provider === "ollama" ? base.replace(/\/v1$/, "") : base;
}

export function endpointOf(name: string, settings: Settings): Endpoint {
  const { provider, model } = parseModelName(name);
  const { MODEL_URL, MODEL_API_KEY } = settings;
  // Without MODEL_URL, `custom` has no address, so MODEL_API_KEY only ever goes to one place.
  const overridden =
    Boolean(MODEL_URL ?? MODEL_API_KEY) &&
    (provider === "custom" || provider === parseModelName(chooseModel(settings).name).provider);
  const [address, urlVariable] = overridden && MODEL_URL ? [MODEL_URL, "MODEL_URL"] : usualAddress(provider, settings);
  if (!address) throw new ModelError("permanent", `${name} needs its server's address. Set ${urlVariable}.`);

  const usualKeys = provider === "ollama" || provider === "custom" ? [] : HOSTED[provider].keys;
  const candidates = [...(overridden ? ["MODEL_API_KEY" as const] : []), ...usualKeys];
  const keyVariable = candidates.find((variable) => settings[variable]);
  if (!keyVariable && usualKeys[0]) throw new ModelError("permanent", `${name} needs a key. Set ${usualKeys[0]}.`);
  const key = keyVariable && settings[keyVariable];
  if (key && /[^ -~]/.test(key)) {
    throw new ModelError("permanent", `${keyVariable} holds a character that no key has. Copy the key again.`);
  }
  const url = baseOf(provider, address);
  return { name, provider, model, url, urlVariable, key, keyVariable: keyVariable ?? "MODEL_API_KEY" };
}

import { UserError } from "../core/errors.ts";
import type { Settings } from "./index.ts";

const PROVIDERS = ["ollama", "openai", "azure", "anthropic", "gemini", "deepseek", "openrouter", "custom"] as const;
export type Provider = (typeof PROVIDERS)[number];

export const DEFAULT_MODEL = "ollama/qwen3:4b-instruct";

/** Each hosted provider's key variables, in order of preference. Azure has no default: its names are deployments. */
export const HOSTED = {
  openai: { keys: ["OPENAI_API_KEY"], model: "gpt-5.4-mini" },
  azure: { keys: ["AZURE_OPENAI_API_KEY"], model: undefined },
  anthropic: { keys: ["ANTHROPIC_API_KEY"], model: "claude-sonnet-5-5" },
  gemini: { keys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"], model: "gemini-3.8-flash" },
  deepseek: { keys: ["DEEPSEEK_API_KEY"], model: "deepseek-flash" },
  openrouter: { keys: ["OPENROUTER_API_KEY"], model: "anthropic/claude-sonnet-5.5" },
} as const;

/** With no known provider in front, the whole name is an Ollama model. */
export function parseModelName(name: string): { provider: Provider; model: string } {
  const provider = PROVIDERS.find((known) => name.toLowerCase().startsWith(`${known}/`));
  return provider ? { provider, model: name.slice(provider.length + 1) } : { provider: "ollama", model: name };
}

export function isLocalModel(name: string): boolean {
  return ["ollama", "custom"].includes(parseModelName(name).provider);
}

export function fullModelName(name: string): string {
  const { provider, model } = parseModelName(name);
  if (!model) throw new UserError(`"${name}" names no model. Write provider/name, such as ${DEFAULT_MODEL}.`);
  return `${provider}/${model}`;
}

/** The main model. `configured` is false when no setting pointed to one, and `note` is for start-up to print. */
export function chooseModel(settings: Settings): { name: string; note?: string; configured: boolean } {
  if (settings.MODEL) return { name: fullModelName(settings.MODEL), configured: true };
  const keyed = Object.entries(HOSTED).flatMap(([provider, { keys, model }]) => {
    const variable = keys.find((key) => settings[key]);
    return variable ? [{ provider, model, variable }] : [];
  });
  if (settings.OPENAI_MODEL) {
    const onAzure = settings.AZURE_OPENAI_API_KEY && !settings.OPENAI_API_KEY;
    const name = `${onAzure ? "azure" : "openai"}/${settings.OPENAI_MODEL}`;
    return { name, note: `Using ${name}, from OPENAI_MODEL.`, configured: true };
  }
  const [only, ...others] = keyed;
  if (!only) return { name: DEFAULT_MODEL, configured: false };
  if (others.length > 0) {
    const variables = keyed.map(({ variable }) => variable).join(" and ");
    throw new UserError(`${variables} are set, but MODEL is not. Set MODEL to the provider/name that you want.`);
  }
  if (!only.model) throw new UserError(`${only.variable} is set, but MODEL is not. Set MODEL=azure/YOUR-DEPLOYMENT.`);
  const name = `${only.provider}/${only.model}`;
  return {
    name,
    note: `Using ${name}, because ${only.variable} is set. Set MODEL to choose another.`,
    configured: true,
  };
}

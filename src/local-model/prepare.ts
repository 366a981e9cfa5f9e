import { endpointOf } from "../models/endpoint.ts";
import type { Settings } from "../settings/index.ts";
import { chooseModel, parseModelName } from "../settings/model-names.ts";
import type { Consent } from "./terminal.ts";

/** Gives the model's full name, after making sure that a local one is there. */
export async function prepareModel(
  settings: Settings,
  consent: Consent,
  tell: (note: string) => void,
): Promise<string> {
  const { name, note, configured } = chooseModel(settings);
  if (note) tell(note);
  const { provider, model } = parseModelName(name);
  if (provider !== "ollama") return name;
  // Ollama's SDK is loaded only when it is needed.
  const { prepareOllama } = await import("./index.ts");
  const host = endpointOf(name, settings).url;
  return `ollama/${await prepareOllama({ ...settings, OLLAMA_HOST: host }, { model, configured }, consent)}`;
}

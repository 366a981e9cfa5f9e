import type { Model, ModelRequest } from "../../core/ports/model.ts";
import { HUB_MODELS, importedName } from "../../local-model/catalogue.ts";
import { createModels } from "../../models/index.ts";
import { unpricedWarning } from "../../models/prices.ts";
import type { Settings } from "../../settings/index.ts";
import { chooseModel, fullModelName } from "../../settings/model-names.ts";
import { type CheckResult, fail, ok, quiet, warn } from "./check.ts";

/** Enough for a local model to load on a slow machine. */
const WAIT_SECONDS = 180;
const SMALLEST_WINDOW = 4096;

export const PROBE: ModelRequest = {
  thread: "doctor",
  system: "Use the tool that you are given.",
  messages: [{ role: "user", text: "What is the weather in Lima?" }],
  tools: [
    {
      name: "get_weather",
      description: "Get a city's weather.",
      parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
    },
  ],
  maxTokens: 1024,
};

export function modelToCheck(name: string, settings: Settings): Model {
  const waitSeconds = Math.min(settings.MODEL_FIRST_TOKEN_SECONDS, WAIT_SECONDS);
  return createModels({ ...settings, MODEL_RETRIES: 0, MODEL_FIRST_TOKEN_SECONDS: waitSeconds }, quiet)(name);
}

/** Makes one small request, which a hosted provider bills. */
export async function checkModel(name: string, settings: Settings): Promise<CheckResult> {
  const result = await probe(name, settings);
  const unpriced = await unpricedWarning(name, settings);
  return unpriced ? warn(`${result.text}\n${unpriced}`) : result;
}

async function probe(name: string, settings: Settings): Promise<CheckResult> {
  const model = modelToCheck(name, settings);
  const { calls } = await model.complete(PROBE, new AbortController().signal);
  const { window, nativeTools } = await model.profile();
  const size = `a window of ${window.toLocaleString("en")} tokens`;
  if (window < SMALLEST_WINDOW) {
    return warn(`${model.name} has ${size}, which leaves little room. Raise MODEL_CONTEXT, or choose another model.`);
  }
  const native = nativeTools && settings.MODEL_PROTOCOL !== "text";
  if (calls.length > 0) return ok(`${model.name} calls tools ${native ? "natively" : "in text"}, and has ${size}.`);
  const fix = native ? "Try MODEL_PROTOCOL=text, or a larger model." : "Choose a larger model.";
  return warn(`${model.name} answers and has ${size}, but did not call the tool that it was given. ${fix}`);
}

/** Unlike start-up, this installs, starts and downloads nothing. */
export async function checkMainModel(settings: Settings, check = checkModel): Promise<CheckResult> {
  const { name, configured } = chooseModel(settings);
  if (configured) return check(name, settings);
  const models = createModels({ ...settings, MODEL_RETRIES: 0 }, quiet);
  for (const local of [name, ...HUB_MODELS.map(({ repository }) => importedName(repository))]) {
    const profile = await models(local)
      .profile()
      .catch(() => undefined);
    if (profile) return check(local, settings);
  }
  return fail(`MODEL is not set, and no Ollama at ${settings.OLLAMA_HOST} has ${name}. Run \`threadwright setup\`.`);
}

export async function checkEmbeddings(name: string, settings: Settings): Promise<CheckResult> {
  const { embed } = await import("../../models/embeddings.ts");
  const [vector] = await embed(fullModelName(name), settings, ["tide"], AbortSignal.timeout(WAIT_SECONDS * 1000));
  return ok(`${fullModelName(name)} gives vectors of ${vector?.length} numbers.`);
}

/** Sends half a second of silence, as 16-bit mono WAV at 16 kHz. */
export async function checkTranscription(settings: Settings): Promise<CheckResult> {
  const { transcribe } = await import("../../models/transcription.ts");
  const header = Buffer.from("UklGRqQ+AABXQVZFZm10IBAAAAABAAEAgD4AAAB9AAACABAAZGF0YYA+AAA=", "base64");
  await transcribe(
    settings,
    "silence.wav",
    Buffer.concat([header, Buffer.alloc(16_000)]),
    AbortSignal.timeout(WAIT_SECONDS * 1000),
  );
  return ok(`${settings.TRANSCRIPTION_MODEL} takes a recording.`);
}

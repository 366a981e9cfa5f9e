import { z } from "zod";
import { httpClient } from "../http/index.ts";
import type { Settings } from "../settings/index.ts";
import { HUB_MODELS, type HubModel } from "./catalogue.ts";
import { ollamaAt } from "./server.ts";

export const SAFETENSORS = "model.safetensors";
/** From this version on, Ollama neither converts safetensors nor quantises. */
const FIRST_WITHOUT_CONVERTER = "0.34.1";

const checksumSchema = z.object({ sha256: z.hash("sha256"), bytes: z.coerce.number().positive() });

export interface Weights extends z.output<typeof checksumSchema> {
  model: HubModel;
  repository: string;
  file: string;
}

/** Finds the best model that the hub offers in a form that this Ollama can take. Nothing is downloaded yet. */
export async function findBestWeights(settings: Settings): Promise<Weights> {
  const { version } = await ollamaAt(settings).version();
  const converts = version.localeCompare(FIRST_WITHOUT_CONVERTER, "en", { numeric: true }) < 0;
  for (const model of HUB_MODELS) {
    const weights =
      (model.gguf && (await findWeights(settings, model, `${model.repository}-GGUF`, model.gguf))) ||
      (converts && (await findWeights(settings, model, model.repository, SAFETENSORS)));
    if (weights) return weights;
  }
  const form = converts ? "" : ` as a GGUF file, which Ollama ${version} needs`;
  throw new Error(`${settings.HF_ENDPOINT} offers none of the known models${form}`);
}

/** The hub states a large file's checksum and size on its redirect. A mirror states them on the file itself. */
async function findWeights(
  settings: Settings,
  model: HubModel,
  repository: string,
  file: string,
): Promise<Weights | undefined> {
  const { status, headers } = await httpClient(settings).fetch(addressOf(settings, repository, file), {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(20_000),
  });
  // A passing fault must not be taken for a missing file, or a weaker model would be imported for good.
  if (status === 429 || status >= 500) throw new Error(`${settings.HF_ENDPOINT} answered ${status}`);
  if (status >= 400) return undefined;
  const { data } = checksumSchema.safeParse({
    sha256: (headers.get("x-linked-etag") ?? headers.get("etag"))?.replaceAll('"', ""),
    bytes: headers.get("x-linked-size") ?? headers.get("content-length"),
  });
  return data && { ...data, model, repository, file };
}

export async function download(settings: Settings, repository: string, file: string): Promise<Response> {
  const response = await httpClient(settings).fetch(addressOf(settings, repository, file));
  if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${file}`);
  return response;
}

function addressOf(settings: Settings, repository: string, file: string): string {
  return `${settings.HF_ENDPOINT.replace(/\/$/, "")}/${repository}/resolve/main/${file}`;
}

import { z } from "zod";
import type { Settings } from "../settings/index.ts";
import { HUB_MODELS } from "./catalogue.ts";

export const WEIGHTS_FILE = "model.safetensors";

const weightsSchema = z.object({ sha256: z.hash("sha256"), bytes: z.coerce.number().positive() });
export type Weights = z.output<typeof weightsSchema> & { repository: string };

function addressOf(settings: Settings, repository: string, file: string): string {
  return `${settings.HF_ENDPOINT.replace(/\/$/, "")}/${repository}/resolve/main/${file}`;
}

/** The hub states a large file's checksum and size on its redirect. A mirror states them on the file itself. */
export async function findWeights(settings: Settings, repository: string): Promise<Weights | undefined> {
  const { status, headers } = await fetch(addressOf(settings, repository, WEIGHTS_FILE), {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(20_000),
  });
  if (status >= 400) return undefined;
  const { data } = weightsSchema.safeParse({
    sha256: (headers.get("x-linked-etag") ?? headers.get("etag"))?.replaceAll('"', ""),
    bytes: headers.get("x-linked-size") ?? headers.get("content-length"),
  });
  return data && { ...data, repository };
}

export async function findBestWeights(settings: Settings): Promise<Weights | undefined> {
  for (const { repository } of HUB_MODELS) {
    const weights = await findWeights(settings, repository);
    if (weights) return weights;
  }
  return undefined;
}

export async function download(settings: Settings, repository: string, file: string): Promise<Response> {
  const response = await fetch(addressOf(settings, repository, file));
  if (!response.ok) throw new Error(`Hugging Face answered ${response.status} for ${file}`);
  return response;
}

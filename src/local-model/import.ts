import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Ollama } from "ollama";
import { z } from "zod";
import { UserError } from "../core/errors.ts";
import { httpClient } from "../http/index.ts";
import type { Settings } from "../settings/index.ts";
import { importedName } from "./catalogue.ts";
import { download, SAFETENSORS, type Weights } from "./hub.ts";
import { isThisMachine, ollamaAt } from "./server.ts";
import { causeOf, say, withProgress } from "./terminal.ts";

type Recipe = Parameters<Ollama["create"]>[0] & { files?: Record<string, string> };

const SMALL_FILES = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"];

/** Ollama recognises a way of splitting text by this exact pattern. */
const QWEN_SPLIT = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** Ollama does not know SmolLM's splitting, and its fallback cuts JSON and "don't" wrongly. Qwen's is the nearest. */
function withQwenSplitting(tokenizer: string): string {
  const pre_tokenizer = { type: "Sequence", pretokenizers: [{ type: "Split", pattern: { Regex: QWEN_SPLIT } }] };
  return JSON.stringify({ ...z.looseObject({}).parse(JSON.parse(tokenizer)), pre_tokenizer });
}

function blobAddress(settings: Settings, sha256: string): string {
  return `${settings.OLLAMA_HOST.replace(/\/$/, "")}/api/blobs/sha256:${sha256}`;
}

/** Ollama keeps a blob only if it matches its checksum, so a partial download is never taken for a whole one. */
async function upload(settings: Settings, sha256: string, body: RequestInit["body"]): Promise<string> {
  const address = blobAddress(settings, sha256);
  // If it may follow a redirect, fetch keeps a copy of the whole body in memory.
  const response = await httpClient(settings).fetch(address, {
    method: "POST",
    body,
    duplex: "half",
    redirect: "error",
  });
  if (!response.ok) throw new Error(`Ollama refused the download: ${await response.text()}`);
  return `sha256:${sha256}`;
}

/** Returns the digest of each file that describes the model to Ollama's converter. */
async function copySmallFiles(settings: Settings, repository: string): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const file of SMALL_FILES) {
    const original = await (await download(settings, repository, file)).text();
    const text = file === "tokenizer.json" ? withQwenSplitting(original) : original;
    files[file] = await upload(settings, createHash("sha256").update(text).digest("hex"), text);
  }
  return files;
}

async function copyWeights(settings: Settings, { repository, file, sha256, bytes }: Weights): Promise<void> {
  const kept = await httpClient(settings).fetch(blobAddress(settings, sha256), { method: "HEAD" });
  if (kept.ok) return;
  await withProgress(`Downloading ${repository}`, bytes, async (report) => {
    let done = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller): void {
        done += chunk.length;
        report(done);
        controller.enqueue(chunk);
      },
    });
    await upload(settings, sha256, (await download(settings, repository, file)).body?.pipeThrough(counter));
  });
}

async function create(ollama: Ollama, request: Recipe): Promise<void> {
  for await (const _status of await ollama.create({ ...request, stream: true }));
}

/** Ollama has no call that deletes a blob, so the files are deleted here. It clears any that are left when it next starts. */
async function removeUploads(ollama: Ollama, model: string, digests: string[]): Promise<void> {
  const stored = /^FROM (.+)$/m.exec((await ollama.show({ model })).modelfile)?.[1];
  if (stored) await Promise.allSettled(digests.map((digest) => rm(join(dirname(stored), digest.replace(":", "-")))));
}

/** This takes two steps, because deleting a model is the only way to have Ollama drop the full-size copy. */
async function convert(ollama: Ollama, recipe: Recipe): Promise<void> {
  const unquantised = `${recipe.model}-f16`;
  say("Converting it for Ollama. This can take a few minutes.");
  try {
    await create(ollama, { ...recipe, model: unquantised });
    await create(ollama, { model: recipe.model, from: unquantised, quantize: "q8_0" });
  } finally {
    await ollama.delete({ model: unquantised }).catch(() => undefined);
  }
}

/** Imports a model into the Ollama at OLLAMA_HOST, and returns its name there. */
export async function importFromHub(settings: Settings, weights: Weights): Promise<string> {
  const { repository, file, sha256 } = weights;
  const ollama = ollamaAt(settings);
  const model = importedName(weights.model.repository);
  const ready = file !== SAFETENSORS;
  try {
    const files = { [file]: `sha256:${sha256}`, ...(ready ? {} : await copySmallFiles(settings, repository)) };
    await copyWeights(settings, weights);
    const recipe = { model, files, template: weights.model.template, parameters: { stop: ["<|im_end|>"] } };
    await (ready ? create : convert)(ollama, recipe);
    // A GGUF file is itself the model, so it has to stay.
    if (!ready && isThisMachine(settings.OLLAMA_HOST)) await removeUploads(ollama, model, Object.values(files));
    return model;
  } catch (error) {
    throw new UserError(
      `Could not import ${repository}: ${causeOf(error)}.\nCheck the network and the free disk space, then try again.`,
    );
  }
}

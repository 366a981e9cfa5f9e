import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Ollama } from "ollama";
import { z } from "zod";
import { messageOf, UserError } from "../core/errors.ts";
import type { Settings } from "../settings/index.ts";
import { HUB_MODELS, importedName } from "./catalogue.ts";
import { download, findWeights, WEIGHTS_FILE, type Weights } from "./hub.ts";
import { isThisMachine } from "./server.ts";
import { say, withProgress } from "./terminal.ts";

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
  const response = await fetch(address, { method: "POST", body, duplex: "half", redirect: "error" });
  if (!response.ok) throw new Error(`Ollama refused the download: ${await response.text()}`);
  return `sha256:${sha256}`;
}

async function copyFiles(settings: Settings, { repository, sha256, bytes }: Weights): Promise<Record<string, string>> {
  const files: Record<string, string> = { [WEIGHTS_FILE]: `sha256:${sha256}` };
  for (const file of SMALL_FILES) {
    const original = await (await download(settings, repository, file)).text();
    const text = file === "tokenizer.json" ? withQwenSplitting(original) : original;
    files[file] = await upload(settings, createHash("sha256").update(text).digest("hex"), text);
  }
  const kept = await fetch(blobAddress(settings, sha256), { method: "HEAD" });
  if (kept.ok) return files;
  await withProgress(`Downloading ${repository}`, bytes, async (report) => {
    let done = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller): void {
        done += chunk.length;
        report(done);
        controller.enqueue(chunk);
      },
    });
    await upload(settings, sha256, (await download(settings, repository, WEIGHTS_FILE)).body?.pipeThrough(counter));
  });
  return files;
}

async function create(ollama: Ollama, request: Parameters<Ollama["create"]>[0] & { files?: object }): Promise<void> {
  for await (const _status of await ollama.create({ ...request, stream: true }));
}

/** Ollama has no call that deletes a blob. What is out of our reach, it clears when it next starts. */
async function removeUploads(ollama: Ollama, model: string, digests: string[]): Promise<void> {
  const stored = /^FROM (.+)$/m.exec((await ollama.show({ model })).modelfile)?.[1];
  if (stored) await Promise.allSettled(digests.map((digest) => rm(join(dirname(stored), digest.replace(":", "-")))));
}

/** Imports one of HUB_MODELS into the Ollama at OLLAMA_HOST, and returns its name there. */
export async function importFromHub(settings: Settings, repository: string): Promise<string> {
  const ollama = new Ollama({ host: settings.OLLAMA_HOST });
  const model = importedName(repository);
  const unquantised = `${model}-f16`;
  try {
    const template = HUB_MODELS.find((known) => known.repository === repository)?.template;
    if (!template) throw new Error("its chat template is not known");
    const weights = await findWeights(settings, repository);
    if (!weights) throw new Error(`${settings.HF_ENDPOINT} does not offer it`);
    const files = await copyFiles(settings, weights);
    say("Converting it for Ollama. This can take a few minutes.");
    // In two steps, because deleting a model is the only way to have Ollama drop the full-size copy.
    try {
      await create(ollama, { model: unquantised, files, template, parameters: { stop: ["<|im_end|>"] } });
      await create(ollama, { model, from: unquantised, quantize: "q8_0" });
    } finally {
      await ollama.delete({ model: unquantised }).catch(() => undefined);
    }
    if (isThisMachine(settings.OLLAMA_HOST)) await removeUploads(ollama, model, Object.values(files));
    return model;
  } catch (error) {
    const reason = messageOf((error instanceof Error && error.cause) || error).replace(/\s+/g, " ");
    throw new UserError(
      `Could not import ${repository}: ${reason}.\nCheck the network and the free disk space, then try again.`,
    );
  }
}

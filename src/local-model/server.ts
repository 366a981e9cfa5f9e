import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Ollama } from "ollama";
import { UserError } from "../core/errors.ts";
import { httpClient } from "../http/index.ts";
import { operatorEnvironment, proxyEnvironment, type Settings } from "../settings/index.ts";
import { findOllama, installOllama } from "./install.ts";
import { type Consent, causeOf, say, withProgress } from "./terminal.ts";

const START_LIMIT_MS = 60_000;

export function isThisMachine(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1?\])$/.test(new URL(host).hostname);
}

export function ollamaAt(settings: Settings, signal?: AbortSignal): Ollama {
  const { fetch } = httpClient(settings);
  return new Ollama({
    host: settings.OLLAMA_HOST,
    headers: settings.MODEL_API_KEY ? { Authorization: `Bearer ${settings.MODEL_API_KEY}` } : undefined,
    fetch: (url, init) => fetch(url, { ...init, signal: signal ?? init?.signal }),
  });
}

async function listModels(settings: Settings): Promise<string[]> {
  return (await ollamaAt(settings, AbortSignal.timeout(10_000)).list()).models.map(({ name }) => name);
}

async function start(program: string, settings: Settings): Promise<string[]> {
  mkdirSync(settings.DATA_DIR, { recursive: true });
  const logPath = resolve(settings.DATA_DIR, "ollama.log");
  const log = openSync(logPath, "w");
  // Ollama downloads models itself, so it needs a proxy that is set only in .env too.
  const env = { ...operatorEnvironment(), ...proxyEnvironment(settings), OLLAMA_HOST: settings.OLLAMA_HOST };
  // It is detached, so that Ctrl-C in the chat does not end it and the next start finds the model loaded.
  const server = spawn(program, ["serve"], {
    env,
    stdio: ["ignore", log, log],
    detached: true,
    windowsHide: true,
  });
  closeSync(log);
  await once(server, "spawn");
  server.unref();

  const deadline = Date.now() + START_LIMIT_MS;
  while (server.exitCode === null && server.signalCode === null && Date.now() < deadline) {
    await sleep(100);
    const models = await listModels(settings).catch(() => undefined);
    if (!models) continue;
    say(`Started Ollama (process ${server.pid}). It stays running after Threadwright ends.`);
    return models;
  }
  server.kill();
  throw new UserError(`Ollama did not start.\nSee ${logPath} for the reason, or run "ollama serve" yourself.`);
}

/** Makes sure that an Ollama answers at OLLAMA_HOST, and returns the names of its models. */
export async function ensureServer(settings: Settings, consent: Consent): Promise<string[]> {
  const host = settings.OLLAMA_HOST;
  try {
    return await listModels(settings);
  } catch (error) {
    const fix = "Start it on that machine, or correct OLLAMA_HOST in .env.";
    if (!isThisMachine(host)) throw new UserError(`No Ollama answers at ${host} (${causeOf(error)}).\n${fix}`);
  }
  const program = findOllama() ?? (await installOllama(settings, consent));
  // Some installers start it themselves.
  return listModels(settings).catch(() => start(program, settings));
}

/** Ollama names the size only once the pull is under way. The first layer is the weights, and the rest are tiny. */
export async function pull(settings: Settings, model: string): Promise<void> {
  const stream = await ollamaAt(settings).pull({ model, stream: true });
  const updates = stream[Symbol.asyncIterator]();
  for await (const first of updates) {
    if (!first.total) continue;
    await withProgress(`Downloading ${model}`, first.total, async (report) => {
      for await (const { digest, completed } of updates) if (digest === first.digest) report(completed ?? 0);
    });
  }
}

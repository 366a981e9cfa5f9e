import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Ollama } from "ollama";
import { UserError } from "../core/errors.ts";
import { operatorEnvironment, type Settings } from "../settings/index.ts";
import { findOllama, installOllama } from "./install.ts";
import { type Consent, say } from "./terminal.ts";

const START_LIMIT_MS = 60_000;

export function isThisMachine(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1?\])$/.test(new URL(host).hostname);
}

/** The names of its models, or undefined when no Ollama answers. */
async function listModels(host: string): Promise<string[] | undefined> {
  const ollama = new Ollama({
    host,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(10_000) }),
  });
  return ollama
    .list()
    .then(({ models }) => models.map(({ name }) => name))
    .catch(() => undefined);
}

async function start(program: string, settings: Settings): Promise<string[]> {
  mkdirSync(settings.DATA_DIR, { recursive: true });
  const logPath = resolve(settings.DATA_DIR, "ollama.log");
  const log = openSync(logPath, "w");
  // Detached, so that Ctrl-C in the chat does not end it and the next start finds the model loaded.
  const server = spawn(program, ["serve"], {
    env: { ...operatorEnvironment(), OLLAMA_HOST: settings.OLLAMA_HOST },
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
    const models = await listModels(settings.OLLAMA_HOST);
    if (!models) continue;
    say(`Started Ollama (process ${server.pid}). It stays running after Threadwright ends.`);
    return models;
  }
  server.kill();
  throw new UserError(`Ollama did not start.\nSee ${logPath} for the reason, or run "ollama serve" yourself.`);
}

/** Sees to it that an Ollama answers at OLLAMA_HOST, and returns the names of its models. */
export async function ensureServer(settings: Settings, consent: Consent): Promise<string[]> {
  const host = settings.OLLAMA_HOST;
  const models = await listModels(host);
  if (models) return models;
  if (!isThisMachine(host)) {
    throw new UserError(`No Ollama answers at ${host}.\nStart it on that machine, or correct OLLAMA_HOST in .env.`);
  }
  const program = findOllama() ?? (await installOllama(consent));
  // Some installers start it themselves.
  return (await listModels(host)) ?? start(program, settings);
}

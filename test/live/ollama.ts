import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Ollama } from "ollama";
import { afterAll } from "vitest";
import { HUB_MODELS, importedName } from "../../src/local-model/catalogue.ts";
import { findBestWeights } from "../../src/local-model/hub.ts";
import { importFromHub } from "../../src/local-model/import.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { needs } from "../needs.ts";
import { eventually, listen } from "../stand-ins/loopback.ts";

let server: ChildProcess | undefined;

/** Starts Ollama on a free port, and gives the settings that use the best model to be had. */
async function startOllama() {
  const { url: OLLAMA_HOST, close } = await listen(() => {});
  close();
  server = spawn("ollama", ["serve"], { env: { ...process.env, OLLAMA_HOST }, stdio: "ignore" });
  const ollama = new Ollama({ host: OLLAMA_HOST });
  const listed = await eventually("Ollama to start", () => ollama.list().catch(() => undefined));
  const settings = parseSettings({ OLLAMA_HOST, HF_ENDPOINT: process.env.HF_ENDPOINT });
  let model = HUB_MODELS.map(({ repository }) => importedName(repository)).find((name) =>
    listed?.models.some((present) => present.name === name),
  );
  model ??= await importFromHub(settings, await findBestWeights(settings));
  return { OLLAMA_HOST, MODEL: `ollama/${model}` };
}

/** Call it in a `describe`. With MODEL and OLLAMA_HOST set, that running server is used. */
export function realModel() {
  const { MODEL, OLLAMA_HOST } = process.env;
  if (MODEL && OLLAMA_HOST) return async () => ({ MODEL, OLLAMA_HOST });
  needs(["ollama", "--version"], "Install Ollama and put it on PATH: see docs/local-model.md.");
  let started: ReturnType<typeof startOllama> | undefined;
  afterAll(async () => {
    if (server?.kill()) await once(server, "exit");
  });
  return () => (started ??= startOllama());
}

// A real Ollama and real weights behind the platforms' stand-ins. Run with `npm run test:live`.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Ollama } from "ollama";
import { afterAll, describe, expect, it } from "vitest";
import { HUB_MODELS, importedName } from "../../src/local-model/catalogue.ts";
import { findBestWeights } from "../../src/local-model/hub.ts";
import { importFromHub } from "../../src/local-model/import.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { needs } from "../needs.ts";
import { createWorld, PLATFORMS } from "../scenarios/world.ts";
import { eventually, listen } from "../stand-ins/loopback.ts";

const RUN_LIMIT_MS = 400_000;
const QUESTIONS = {
  discord: ["Use the calculate tool to work out 48271 * 9973.", /481,?406,?683/],
  slack: ["What is the capital of France?", /Paris/],
} as const;
/** A small model may well search for what it knows, and goes on searching if it finds nothing. */
const FOUND = { title: "Paris", url: "http://127.0.0.1/paris", snippet: "Paris is the capital of France." };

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

describe("a real model", () => {
  needs(["ollama", "--version"], "Install Ollama and put it on PATH: see docs/local-model.md.");
  let started: ReturnType<typeof startOllama> | undefined;

  afterAll(async () => {
    if (server?.kill()) await once(server, "exit");
  });

  it.for(PLATFORMS)("answers a mention on %s", async (platform) => {
    started ??= startOllama();
    const env = await started;
    const world = await createWorld(platform, { provider: "ollama", env: { ...env, MAX_STEPS: "4" } });
    world.search.results = [FOUND];
    await world.start();
    const [question, expected] = QUESTIONS[platform];
    const { thread } = world.chat.mention("ana", question);

    const { journal, close } = await openSqlite(world.dataDir);
    const events = async () => {
      const [latest] = await journal.threadsOf(world.chat.idOf("ana"), thread.channel, 1);
      return latest ? (await journal.read(latest.thread)).map(({ event }) => event) : [];
    };
    await eventually("the run to end", async () => (await events()).at(-1)?.type === "finished", RUN_LIMIT_MS);
    await eventually("its delivery", async () => (await journal.due("delivery", Date.now())).length === 0);
    const run = await events();
    await close();

    console.log(`${env.MODEL} on ${platform}\nAna: ${question}\n${world.transcript(thread)}`);
    expect(run.at(-1)).toMatchObject({ outcome: "answered" });
    expect(world.chat.replies(thread).at(-1)?.text).toMatch(expected);
    if (question.includes("calculate")) {
      expect(run).toContainEqual(expect.objectContaining({ type: "result", status: "ok" }));
    }
  });
});

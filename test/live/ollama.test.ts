// A real Ollama and real weights behind the platforms' stand-ins. Run with `npm run test:live`.
import { describe, expect, it } from "vitest";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { createWorld, PLATFORMS } from "../scenarios/world.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { realModel } from "./ollama.ts";

const RUN_LIMIT_MS = 400_000;
const QUESTIONS = {
  discord: ["Use the calculate tool to work out 48271 * 9973.", /481,?406,?683/],
  slack: ["What is the capital of France?", /Paris/],
} as const;
/** A small model may well search for what it knows, and goes on searching if it finds nothing. */
const FOUND = { title: "Paris", url: "http://127.0.0.1/paris", snippet: "Paris is the capital of France." };

describe("a real model", () => {
  const ollama = realModel();

  it.for(PLATFORMS)("answers a mention on %s", async (platform) => {
    const env = await ollama();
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

// The agent's loop beside its peers', on the same scripted model.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { interleaved, launch, ROUNDS, rounded, scratch, withRatios } from "../harness.mjs";

const LOOPS = process.env.LOOPS?.split(",") ?? ["floor", "ours", "vercel", "langgraph"];

export async function startLoop(model, name, folder = scratch()) {
  const loop = launch("loops/main.mjs", [name, await model.call("url"), folder]);
  return {
    close: () => loop.call("close"),
    async run(script, conversations = 1) {
      const { ms, cpuMs } = await loop.call("run", script, conversations);
      const stepMs = await model.call("stepMs");
      // What a loop does after its answer must not be charged to the next one.
      await sleep(150);
      return { ms, cpuMs, stepMs };
    },
  };
}

/** Fifty conversations of twenty steps let the compiler reach each loop's hot code. */
export async function warmed(loop) {
  await loop.run({ steps: 20 }, 50);
  return loop;
}

async function startLoops(names = LOOPS) {
  const model = launch("model.mjs");
  const loops = {};
  for (const name of names) loops[name] = await warmed(await startLoop(model, name));
  return loops;
}

export async function step() {
  const loops = await startLoops();
  const table = {};
  for (const steps of [200, 20]) {
    const measure = async (loop) => {
      const { stepMs, cpuMs } = await loop.run({ steps });
      return { "ms a step": stepMs, "CPU ms a step": cpuMs / steps };
    };
    // A short run is noisier, and cheap to repeat.
    const rows = withRatios(
      await interleaved(loops, measure, steps === 20 ? 3 * ROUNDS : ROUNDS),
      "ms a step",
      "CPU ms a step",
    );
    for (const [name, row] of Object.entries(rows)) table[`${name}, ${steps} steps`] = row;
  }
  return table;
}

export async function concurrent() {
  const [conversations, steps] = [200, 10];
  const table = await interleaved(await startLoops(), async (loop) => {
    const { ms, cpuMs } = await loop.run({ steps }, conversations);
    return { "steps a second": (conversations * steps * 1000) / ms, "CPU ms a step": cpuMs / conversations / steps };
  });
  return withRatios(table, "steps a second", "CPU ms a step");
}

export async function disk() {
  const model = launch("model.mjs");
  const table = { ours: {}, langgraph: {} };
  for (const [name, row] of Object.entries(table)) {
    for (const steps of [0, 50, 100, 200]) {
      const folder = scratch();
      const loop = await startLoop(model, name, folder);
      await loop.run({ steps });
      await loop.close();
      const files = readdirSync(folder, { recursive: true }).map((file) => statSync(join(folder, file)));
      row[`kB after ${steps} steps`] = rounded(
        files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0) / 1000,
      );
    }
  }
  return table;
}

export async function stream() {
  const table = await interleaved(await startLoops(["floor", "ours"]), async (loop) => {
    const row = {};
    for (const words of [2000, 8000, 32_000])
      row[`µs a word, of ${words}`] = ((await loop.run({ steps: 0, words })).ms * 1000) / words;
    return row;
  });
  return table;
}

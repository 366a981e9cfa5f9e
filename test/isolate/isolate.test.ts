import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { afterEach, describe, expect, it } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { CALCULATE_JOB } from "../../src/tools/calculate/index.ts";
import { needs } from "../needs.ts";
import { eventually } from "../stand-ins/loopback.ts";

const ENDLESS = "combinations(1e12, 5e11)";
const limits = { signal: new AbortController().signal, timeoutMs: 60_000 };
let isolate = createIsolate();
afterEach(() => {
  isolate.close();
  isolate = createIsolate();
});

function startBot(script: string) {
  const module = new URL("../../dist/src/isolate/index.js", import.meta.url);
  const start = `const isolate = (await import("${module}")).createIsolate(1e9);
    const run = (input) => isolate.run(${JSON.stringify(CALCULATE_JOB)}, input, { signal: new AbortController().signal, timeoutMs: 60000 });`;
  return spawn(process.execPath, ["--input-type=module", "-e", start + script]);
}

it("answers other jobs while one runs away, and stops that one on abort", async () => {
  const stop = new AbortController();
  const runaway = isolate.run(CALCULATE_JOB, ENDLESS, { ...limits, signal: stop.signal });
  const answers = await Promise.all([1, 2, 3, 4, 5].map((n) => isolate.run(CALCULATE_JOB, `${n}*2`, limits)));
  expect(answers).toEqual(["2", "4", "6", "8", "10"]);
  stop.abort(new Error("stopped by a person"));
  await expect(runaway).rejects.toThrow("stopped by a person");
});

it.each([
  ["a small job while large ones wait", { bytes: 1e6 }, {}],
  ["a quick job while every usual place is taken", {}, { quick: true }],
])("answers %s", async (_, slow, own) => {
  const job = { module: "data:text/javascript,export const run = (answer) => answer || new Promise(() => {})" };
  const others = [1, 2, 3, 4].map(() => isolate.run(job, "", { ...limits, ...slow }).catch(String));
  expect(await Promise.race([isolate.run(job, "done", { ...limits, ...own }), ...others])).toBe("done");
});

it("fails a job that exhausts memory, and runs the next", async () => {
  await expect(isolate.run(CALCULATE_JOB, "ones(3e7)", limits)).rejects.toThrow("memory");
  expect(await isolate.run(CALCULATE_JOB, "1+1", limits)).toBe("2");
});

it("fails running jobs when it is closed", async () => {
  const running = isolate.run(CALCULATE_JOB, ENDLESS, limits);
  isolate.close();
  await expect(running).rejects.toThrow("shutting down");
});

it("does not keep the bot alive once its jobs are done", async () => {
  expect(await once(startBot('await run("1")'), "exit")).toEqual([0, null]);
});

describe("its child", () => {
  needs(["ps", "-A"], "Install procps.");
  const hasChild = (bot?: number) => String(execFileSync("ps", ["-Aww", "-o", "args"])).includes(`child.js ${bot}\n`);

  it("starts on demand and ends when idle", async () => {
    isolate = createIsolate(1000);
    await eventually("earlier children to end", () => !hasChild(process.pid));
    await isolate.run(CALCULATE_JOB, "1", limits);
    expect(hasChild(process.pid)).toBe(true);
    await eventually("the child to end", () => !hasChild(process.pid));
  });

  it("dies with a killed bot, even in the middle of a job", async () => {
    const bot = startBot(`await run("1"); run("${ENDLESS}"); setTimeout(console.log, 200, "busy");`);
    await once(bot.stdout, "data");
    expect(hasChild(bot.pid)).toBe(true);
    bot.kill("SIGKILL");
    await eventually("the child to end", () => !hasChild(bot.pid));
  });
});

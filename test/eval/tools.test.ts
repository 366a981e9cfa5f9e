import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { evaluate } from "../../eval/tools/run.ts";
import { isCorrect, LOOPS, table, wilson } from "../../eval/tools/score.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { think } from "../../src/tools/think.ts";
import { startModel } from "../stand-ins/model.ts";

const parameters = {
  type: "dict",
  properties: { city: { type: "string" }, days: { type: "integer" }, type: { type: "float" } },
  required: ["city", "days"],
};
const bfcl = (id, content) => ({
  id,
  question: [[{ role: "user", content }]],
  function: [{ name: "weather.get", description: "Get a forecast.", parameters }],
});
const truth = (id) => ({ id, ground_truth: [{ "weather.get": { city: ["New York"], days: [3], type: ["", 1] } }] });
const FILES = {
  gsm8k: ["Eggs?", "Hens?"].map((question) => ({ question, answer: "Twelve hundred.\n#### 1,200" })),
  "bfcl-simple": [bfcl("s0", "Rain?"), bfcl("s1", "Snow?")],
  "bfcl-simple-answers": [truth("s0"), truth("s1")],
  "bfcl-irrelevance": [bfcl("i0", "Poem?"), bfcl("i1", "Joke?")],
};
/** The model's first move for each question, in whichever protocol it is asked. */
const CALLS = {
  "Rain?": ["weather_get", { city: "new-york", days: 3 }],
  "Snow?": ["weather_get", { city: "New York", days: 4 }],
  "Joke?": ["weather_get", { city: "Paris", days: 1 }],
};

async function setUp() {
  const server = await startModel();
  const data = mkdtempSync(join(tmpdir(), "threadwright-"));
  onTestFinished(() => {
    server.close();
    rmSync(data, { recursive: true });
    expect(server.violations).toEqual([]);
  });
  for (const [name, rows] of Object.entries(FILES)) {
    writeFileSync(join(data, `${name}.jsonl`), `\uFEFF${rows.map((row) => JSON.stringify(row)).join("\r\n")}`);
  }
  server.script = ({ all, tools }) => {
    const [name, args] = Object.entries(CALLS).find(([question]) => all.includes(question))?.[1] ?? [];
    if (!name) return { text: all.includes("Hens?") ? "" : "12 boxes make $1,200.00." };
    return tools.length
      ? { calls: [[name, args]] }
      : { text: `Action: ${name}\nAction Input: ${JSON.stringify(args)}` };
  };
  const settings = parseSettings(server.env.ollama, { MODEL_RETRIES: "0" });
  const options = { data, out: join(data, "results.jsonl"), skip: 0, loops: [...LOOPS] };
  return { server, data, run: (count) => evaluate(settings, "ollama/scripted", { ...options, count }, () => {}) };
}

it("marks the same behaviour alike in all three loops, and resumes without asking again", async () => {
  const { server, run } = await setUp();
  await run(1);
  expect(server.turns).toHaveLength(9);
  const results = await run(2);
  for (const loop of LOOPS) {
    const ids = (mark) => results.filter((result) => result.loop === loop && result[mark]).map(({ id }) => id);
    expect([ids("correct"), ids("formatFailure")]).toEqual([["gsm8k_0", "s0", "i0"], ["gsm8k_1"]]);
  }
  expect(results.reduce((sum, { modelCalls }) => sum + modelCalls, 0)).toBe(server.turns.length);
  expect(table(results)).toContain("| all | native | 3/6 (50%) | 19–81% | 1 | 1.00 |");
  expect(table(results.slice(0, -1))).toContain("| all | native | 3/5 (60%) |");
});

it("stops when the model is down, and counts that against no loop", async () => {
  const { server, run } = await setUp();
  const { script } = server;
  server.script = () => ({ status: 500, error: "out of memory" });
  await expect(run(1)).rejects.toThrow("out of memory");
  server.script = script;
  expect((await run(1)).map(({ correct }) => correct)).toEqual(Array(9).fill(true));
});

it("names the line of a data file that it cannot read", async () => {
  const { data, run } = await setUp();
  writeFileSync(join(data, "gsm8k.jsonl"), '\n{"question": "Eggs?"}');
  await expect(run(1)).rejects.toThrow(/Line 2 of .*gsm8k.jsonl/);
});

it.each([
  [{ where: { city: "NYC" }, days: [1, 2] }, true],
  [{ where: { city: "NYC" }, days: [2, 1] }, false],
  [{ where: { city: "NYC" }, days: ["1", "2"] }, false],
  [{ where: { city: "NYC", zip: 1 }, days: [1, 2] }, false],
  [{ where: { city: "NYC" } }, false],
])("marks the arguments %j as %s", (args, expected) => {
  const accepted = { thought: ["a"], where: [{ city: ["New York", "N.Y.C."] }], days: [[1, 2]] };
  const attempt = { end: "called", answer: "", calls: [{ name: "think", args: { thought: "a", ...args } }] };
  expect(isCorrect({ set: "simple", accepted }, attempt, think)).toBe(expected);
});

it("gives Wilson's interval, which is not empty at 0 of 30", () => {
  expect(wilson(81, 263).map((bound) => bound.toFixed(4))).toEqual(["0.2553", "0.3662"]);
  expect(wilson(0, 30).map((bound) => bound.toFixed(3))).toEqual(["0.000", "0.114"]);
});

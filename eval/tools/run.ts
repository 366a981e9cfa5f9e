import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import PQueue from "p-queue";
import { z } from "zod";
import type { ToolSpec } from "../../src/core/messages.ts";
import type { Tool } from "../../src/core/ports/tool.ts";
import { createIsolate } from "../../src/isolate/index.ts";
import { createFairQueue } from "../../src/models/fair-queue.ts";
import { connectBare } from "../../src/models/index.ts";
import { createLog } from "../../src/runtime/log.ts";
import type { Settings } from "../../src/settings/index.ts";
import { calculateTool } from "../../src/tools/calculate/index.ts";
import { readRows } from "../rows.ts";
import { bareLoop, NATIVE, REACT } from "./bare.ts";
import { type Item, loadSets, SETS } from "./items.ts";
import { ourLoop } from "./ours.ts";
import { isCorrect, isFormatFailure, type Result, resultSchema } from "./score.ts";

/** Each loop does this many items of a set in a row, so that a local model's prefix cache serves them. */
const BATCH = 5;

export interface Options {
  data: string;
  out: string;
  /** The items of each set: `count` of them, after the first `skip`. */
  skip: number;
  count: number;
  loops: Result["loop"][];
  sets?: Item["set"][];
}

function declaredTool({ name, description, parameters }: ToolSpec): Tool {
  const { shape } = z.fromJSONSchema(parameters) as z.ZodObject;
  return { name, description, schema: z.object(shape), effect: "none", run: async () => ({ text: "" }) };
}

/** Runs what the results file lacks, and gives this model's results for the chosen items and loops. */
export async function evaluate(
  settings: Settings,
  model: string,
  { data, out, skip, count, loops, sets = [...SETS] }: Options,
  onResult: (result: Result, left: number) => void,
): Promise<Result[]> {
  const chosen = loadSets(data)
    .flatMap((items) => [...items.slice(skip, skip + count).entries()])
    .filter(([, { set }]) => sets.includes(set));
  const jobs = loops
    .flatMap((loop) => chosen.map(([at, item]) => ({ item, loop, at })))
    .sort((a, b) => Math.floor(a.at / BATCH) - Math.floor(b.at / BATCH));
  const kept = existsSync(out) ? readRows(out, resultSchema).filter((result) => result.model === model) : [];
  const earlier = jobs.map(({ item, loop }) => kept.find((result) => result.id === item.id && result.loop === loop));
  const results = earlier.filter((result) => result !== undefined);
  mkdirSync(dirname(out), { recursive: true });

  const log = createLog(settings.LOG_LEVEL ?? "silent");
  const concurrency = settings.MODEL_CONCURRENCY ?? 1;
  const bare = await connectBare(model, settings, createFairQueue(concurrency), log);
  const runners = {
    ours: ourLoop({ settings, model, log }),
    native: bareLoop(bare, NATIVE),
    react: bareLoop(bare, REACT),
  };
  const isolate = createIsolate();

  async function run(item: Item, loop: Result["loop"]): Promise<void> {
    const { id, set, question } = item;
    const tool = item.set === "gsm8k" ? calculateTool(isolate) : declaredTool(item.spec);
    const attempt = await runners[loop]({ question, tool, endsAtCall: set !== "gsm8k" });
    const { replies, ...ending } = attempt;
    const tokens = (kind: "input" | "output"): number => replies.reduce((sum, { usage }) => sum + usage[kind], 0);
    const marks = { correct: isCorrect(item, attempt, tool), formatFailure: isFormatFailure(attempt) };
    const spent = { modelCalls: replies.length, input: tokens("input"), output: tokens("output") };
    const result = { model, loop, set, id, ...marks, ...spent };
    const written = replies.map(({ raw, text }) => raw ?? text);
    appendFileSync(out, `${JSON.stringify({ ...result, ...ending, written })}\n`);
    onResult(result, jobs.length - results.push(result));
  }

  const queue = new PQueue({ concurrency });
  try {
    await queue.addAll(jobs.filter((_, index) => !earlier[index]).map((job) => () => run(job.item, job.loop)));
    return results;
  } finally {
    queue.clear();
    await queue.onIdle();
    isolate.close();
  }
}

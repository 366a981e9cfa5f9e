import { z } from "zod";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import type { Isolate } from "../../isolate/index.ts";
import { jobAt } from "../../isolate/job.ts";

export const CALCULATE_JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const MAX_LENGTH = 2000;
const TIMEOUT_MS = 3000;

export function calculateTool(isolate: Isolate): Tool {
  return defineTool({
    name: "calculate",
    description: "Evaluate arithmetic, percentages or unit conversions exactly.",
    schema: z.object({ expression: z.string() }),
    effect: "none",
    async run({ expression }, { signal }) {
      if (expression.length > MAX_LENGTH) throw new Error(`The limit is ${MAX_LENGTH} characters. Work in parts.`);
      return { text: await isolate.run(CALCULATE_JOB, expression, { signal, timeoutMs: TIMEOUT_MS, quick: true }) };
    },
  });
}

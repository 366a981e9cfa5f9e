import { z } from "zod";
import { defineTool, type Tool } from "../../core/ports/tool.ts";
import type { Isolate } from "../../isolate/index.ts";
import { jobAt } from "../../isolate/job.ts";

export const JAVASCRIPT_JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const MAX_LENGTH = 200_000;
const TIMEOUT_MS = 5000;
/** The engine stops itself first, which keeps what the script printed. */
const KILL_MS = TIMEOUT_MS + 5000;

export function javascriptTool(isolate: Isolate): Tool {
  return defineTool({
    name: "javascript",
    group: "code",
    description: "Run JavaScript, without files or network. Gives console output and the last value.",
    schema: z.object({ code: z.string() }),
    effect: "none",
    async run({ code }, { signal }) {
      if (code.length > MAX_LENGTH) throw new Error(`The limit is ${MAX_LENGTH} characters of code.`);
      const script = { code, timeoutMs: TIMEOUT_MS };
      const { printed, value, error } = await isolate.run(JAVASCRIPT_JOB, script, { signal, timeoutMs: KILL_MS });
      if (error) return { text: printed ? `${error}\nIt printed:\n${printed}` : error, failed: true };
      const output = printed || value || "";
      const text = printed && value ? `${printed}\nLast value: ${value}` : output;
      return { text: text || "It ran and printed nothing. Use console.log to see a value.", output };
    },
  });
}

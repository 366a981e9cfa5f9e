import { failure } from "./calls.ts";
import { messageOf } from "./errors.ts";
import type { EventOf } from "./events.ts";
import type { ReadyCall } from "./step.ts";
import type { ToolContext } from "./tool.ts";

/** Always gives a result: a tool's failure is an observation. */
export async function runTool({ call, tool, args }: ReadyCall, context: ToolContext): Promise<EventOf<"result">> {
  const { signal } = context;
  try {
    signal.throwIfAborted();
    const { text, display, failed } = await tool.run(args, context);
    signal.throwIfAborted();
    return { type: "result", callId: call.id, status: failed ? "failed" : "ok", text, display };
  } catch (error) {
    if (signal.aborted) return failure(call, "stopped", "the run was stopped before this finished.");
    return failure(call, "failed", messageOf(error));
  }
}

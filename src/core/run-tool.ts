import type { Agent } from "./agent.ts";
import { failure } from "./calls.ts";
import { messageOf } from "./errors.ts";
import type { DriverEvent } from "./events.ts";
import { excerpt } from "./excerpt.ts";
import type { ThreadState } from "./state.ts";
import type { ReadyCall } from "./step.ts";
import type { ToolContext } from "./tool.ts";

/** One reply's results share this part of the history's room, within these bounds in tokens. */
const RESULTS = { share: 0.3, least: 200, most: 8000 };
const DISPLAY_CHARS = 4000;

/** Always gives each call a result: a tool's failure is an observation. */
export async function runTools(
  agent: Agent,
  state: ThreadState,
  calls: ReadyCall[],
  signal: AbortSignal,
): Promise<DriverEvent[]> {
  const share = (state.room * RESULTS.share) / (state.run?.open.length || 1);
  const context = { state, signal, room: Math.floor(Math.min(Math.max(share, RESULTS.least), RESULTS.most)) };
  const results = calls.map(async (ready) => {
    const events = await runTool(ready, context);
    for (const event of events) {
      if (event.type !== "result") continue;
      event.text = await excerpt(agent.records, state.id, event.callId, event.text, context.room);
      event.display &&= event.display.slice(0, DISPLAY_CHARS);
    }
    return events;
  });
  return (await Promise.all(results)).flat();
}

async function runTool({ call, tool, args }: ReadyCall, context: ToolContext): Promise<DriverEvent[]> {
  const { signal } = context;
  try {
    signal.throwIfAborted();
    const { text, display, failed, events = [] } = await tool.run(args, context);
    signal.throwIfAborted();
    return [{ type: "result", callId: call.id, status: failed ? "failed" : "ok", text, display }, ...events];
  } catch (error) {
    if (signal.aborted) return [failure(call, "stopped", "the run was stopped before this finished.")];
    return [failure(call, "failed", messageOf(error))];
  }
}

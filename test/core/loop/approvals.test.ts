import { describe, expect, it } from "vitest";
import { decide } from "../../../src/core/loop/decide.ts";
import type { Rules } from "../../../src/core/ports/services.ts";
import { Toolbox } from "../../../src/core/ports/toolbox.ts";
import type { ApprovalRequest, Event } from "../../../src/core/thread/events.ts";
import { threadFold } from "../../../src/core/thread/fold.ts";
import { modes } from "../../../src/modes/index.ts";
import { shellTool } from "../../../src/tools/shell.ts";

const [ana, ben] = [
  { id: "a", name: "Ana" },
  { id: "b", name: "Ben" },
];
const place = { platform: "test", server: "s", channel: "c", visibility: "public" } as const;
const budget = { dollars: 0, tokens: 0, cycles: 0, toolCalls: 0, minutes: 0 };
const request: ApprovalRequest = { command: "ls", language: "bash", sandboxed: true, network: "none" };
const says = (author: typeof ana): Event => ({
  type: "message",
  id: author.id,
  place,
  author,
  text: "go",
  addressed: true,
});
const calls = (id: string): Event => ({
  type: "calls",
  text: "",
  calls: [{ id, name: "shell", args: { command: "ls" } }],
});
const decided = (verdict: "approved" | "all"): Event[] => [
  says(ana),
  { type: "run", message: 1, mode: "ask", owner: ana, budget },
  calls("one"),
  { type: "approval", callId: "one", request },
  { type: "decision", id: "d", callId: "one", verdict, by: ana },
];
const result = (status: "ok" | "unknown"): Event => ({ type: "result", callId: "one", status, text: "" });

/** What the driver would do next: run the tools, or record an event of this type. */
function next(events: Event[], isolated = true) {
  const fold = threadFold(modes);
  const state = fold.start("t");
  for (const [index, event] of events.entries()) fold.apply(state, { seq: index + 1, at: 0, event });
  const tools = new Toolbox([shellTool({ isolated, network: () => (isolated ? "none" : "open") } as never)]);
  const step = decide(state, { tools, defaults: () => ({}), modes, maxSteps: 9 } as unknown as Rules, 0);
  return step.do === "record" ? step.events[0]?.type : step.do;
}

describe("an approval", () => {
  it("is void once the bot has been restarted with no sandbox", () => {
    expect(next(decided("approved"))).toBe("tools");
    expect(next(decided("approved"), false)).toBe("result");
  });

  it("covers later commands only after ⏩", () => {
    expect(next([...decided("approved"), result("ok"), calls("two")])).toBe("approval");
    expect(next([...decided("all"), result("ok"), says(ana), calls("two")])).toBe("tools");
  });

  it("by ⏩ ends when someone else addresses the run, or an outcome is unknown", () => {
    expect(next([...decided("all"), result("ok"), says(ben), calls("two")])).toBe("approval");
    expect(next([...decided("all"), result("unknown"), calls("two")])).toBe("approval");
  });
});

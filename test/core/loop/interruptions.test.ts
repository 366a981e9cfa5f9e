// Interrupts a run of each mode at every boundary: after each write, and inside each model call and each tool.
// The model is as unhelpful as it can be, and makes a call again whenever it has not seen it succeed.
import { describe, expect, it } from "vitest";
import type { Tool } from "../../../src/core/ports/tool.ts";
import { is } from "../../../src/core/thread/events.ts";
import type { RunningState } from "../../../src/core/thread/state.ts";
import { planOf } from "../../scenarios/plans.ts";
import { gate, never } from "../../scenarios/script.ts";
import { ana, call, clear, resume, says, stop, tool } from "../journal.ts";
import { inMemory, type Script } from "./in-memory.ts";

const LETTER = { to: "Ben" };

/** The first of these calls that has neither succeeded nor been denied. */
function stillToDo({ run }: RunningState, ...names: string[]) {
  const over = run.log.filter(is("result")).filter(({ status }) => status === "ok" || status === "denied");
  const made = run.log.filter(is("reply")).flatMap(({ calls }) => calls);
  const name = names.find((one) => !made.some(({ id, name }) => name === one && over.some((end) => end.callId === id)));
  return name && call(name, LETTER);
}

const planning =
  (name: string): Script =>
  ({ purpose }, { seq }) => {
    if (purpose === "plan") return planOf(["a", "look_up", {}], ["b", name, LETTER], ["c", "look_up", {}]);
    return purpose === "replan" ? planOf([`b${seq}`, name, LETTER]) : "The end.";
  };

const RUNS: Record<string, { mode: string; script: Script; config?: object }> = {
  ask: { mode: "ask", script: (_, state) => stillToDo(state, "look_up", "send") ?? "The end." },
  plan: { mode: "plan", script: planning("send") },
  "a plan whose step leads to a further call": { mode: "plan", script: planning("send_and_check") },
  "free research": {
    mode: "research",
    script: ({ purpose }, state) => (purpose === "report" ? "The end." : stillToDo(state, "look_up", "send", "stop")),
  },
  "guided research with a search that must not repeat": {
    mode: "research",
    config: { research: "guided" },
    script: () => "{}",
  },
};

const INTERRUPTIONS = ["a stop", "a crash", "a crash and a stop", "a clear"] as const;

/** Plays a run to its end. Everyone denies whatever they are asked, so nothing may ever run twice. */
async function play(name: string, interruption?: (typeof INTERRUPTIONS)[number], at?: number) {
  const { mode, script, config } = RUNS[name];
  const crashed = gate();
  let [boundaries, effects] = [0, 0];

  async function boundary() {
    if (++boundaries !== at) return;
    if (interruption !== "a crash") await agent.arrive(interruption === "a clear" ? clear : stop);
    if (!interruption.includes("crash")) return;
    agent.restart();
    crashed.open();
    await never();
  }

  const acting = (name: string, effect: Tool["effect"], events = () => []) =>
    tool(name, effect, {
      async run() {
        if (effect === "once") effects++;
        await boundary();
        return { text: "Done.", events: events() };
      },
    });
  const tools = [
    acting("look_up", "none"),
    acting("send", "once"),
    acting("send_and_check", "once", () => [{ type: "calls", text: "", calls: [call("look_up")] }]),
    acting("stop", "repeatable", () => [{ type: "concluded" }]),
    acting("web_search", "once"),
    acting("memory_search", "none"),
  ];
  const agent = inMemory((...asked) => boundary().then(() => script(...asked)), {
    tools,
    config,
    afterCommit: boundary,
  });

  const drive = (...events) => Promise.race([agent.drive(...events), crashed.opened.then(() => agent.drive())]);
  await drive(says("Who built the barrage?", { mode }));
  for (let state = await agent.state(); state.run || state.paused; state = await agent.state()) {
    const callId = state.run?.open[0]?.call.id;
    await agent.drive(callId ? { type: "decision", id: callId, callId, verdict: "denied", by: ana } : resume);
    expect(agent.events().length).toBeLessThan(200);
  }
  return { ...agent, boundaries, effects };
}

describe.each(Object.keys(RUNS))("%s", (name) => {
  it.each(INTERRUPTIONS)("repeats no unsafe call, and leaves none without a result, after %s", async (interruption) => {
    const whole = await play(name);
    expect(whole.effects).toBe(1);
    for (let at = 1; at <= whole.boundaries; at++) {
      const { effects, all, events, requests } = await play(name, interruption, at);
      const story = `at boundary ${at}: ${events().map((event) => event.status ?? event.type)}`;
      expect(effects, story).toBeLessThanOrEqual(1);
      for (const { messages } of requests) {
        const calls = messages.flatMap((message) => message.calls?.map(({ id }) => id) ?? []);
        expect(
          messages.flatMap(({ callId }) => callId ?? []),
          story,
        ).toEqual(calls);
      }
      if (interruption === "a clear") continue;
      expect(all("answer"), story).toHaveLength(1);
      expect(all("finished").at(-1)?.outcome, story).toBe("answered");
      if (effects === 0)
        expect(
          all("result").map(({ status }) => status),
          story,
        ).toContain("unknown");
    }
  });
});

import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { Mode } from "../../../src/core/ports/mode.ts";
import { ModelError } from "../../../src/core/ports/model.ts";
import { is } from "../../../src/core/thread/events.ts";
import { modes } from "../../../src/modes/index.ts";
import { gate, never } from "../../scenarios/script.ts";
import { call, clear, MINUTE, resume, says, stop, tool } from "../journal.ts";
import { inMemory, inTurn } from "./in-memory.ts";

/** A tool that runs until the test lets it end. */
function held(name: string, effect: "none" | "once") {
  const [begun, end] = [gate(), gate()];
  const run = vi.fn(async () => {
    begun.open();
    await end.opened;
    return { text: "Late." };
  });
  return { tools: [tool(name, effect, { run })], run, begun: begun.opened, end: end.open };
}

describe("the driver", () => {
  it("journals each step of a run, and a call's start before its tool runs", async () => {
    const types = () => agent.events().map(({ type }) => type);
    const send = tool("send", "once", { run: async () => ({ text: `After ${types().at(-1)}.` }) });
    const agent = inMemory(inTurn(call("send"), "Sent."), { tools: [send] });
    await agent.drive(says("send it"));
    expect(types()).toEqual(["message", "run", "reply", "started", "result", "reply", "answer", "finished"]);
    expect(agent.requests[1].messages.at(-1)).toMatchObject({ role: "tool", text: "After started." });
  });

  it("shows the model a tool's error as that call's result", async () => {
    const broken = tool("look_up", "none", { run: () => Promise.reject(new Error("the page is gone")) });
    const agent = inMemory(inTurn(call("look_up"), "Sorry."), { tools: [broken] });
    await agent.drive(says("go"));
    expect(agent.all("result")).toMatchObject([{ status: "failed", text: "Error from look_up: the page is gone" }]);
    expect(agent.all("answer")).toMatchObject([{ text: "Sorry." }]);
  });

  it("runs calls that change nothing side by side", async () => {
    const second = gate();
    const tools = [
      tool("first", "none", { run: () => second.opened.then(() => ({ text: "One." })) }),
      tool("second", "none", { run: async () => second.open() ?? { text: "Two." } }),
    ];
    const agent = inMemory(inTurn({ calls: [call("first"), call("second")] }, "Both."), { tools });
    await agent.drive(says("go"));
    expect(agent.all("result").map(({ text }) => text)).toEqual(["One.", "Two."]);
  });

  it("does not end a run while a request that came during the answer is unseen", async () => {
    const agent = inMemory(inTurn(() => agent.arrive(says("and Spain?")).then(() => "Paris."), "Madrid."));
    await agent.drive(says("the capital of France?"));
    expect(agent.all("answer").map(({ text }) => text)).toEqual(["Paris.", "Madrid."]);
    expect(agent.all("run")).toHaveLength(1);
  });

  it("ends a run with the model's error, and carries on from there when it is resumed", async () => {
    const agent = inMemory(inTurn(() => Promise.reject(new ModelError("permanent", "The key is wrong.")), "Hello."));
    await agent.drive(says("hello"));
    await agent.drive(resume);
    expect(agent.all("finished")).toMatchObject([
      { outcome: "failed", reason: "The key is wrong." },
      { outcome: "answered" },
    ]);
  });

  it("cancels the model's call at a stop", async () => {
    const agent = inMemory((_step, _state, signal) => agent.arrive(stop).then(() => (signal.aborted ? "" : never())));
    await agent.drive(says("go"));
    expect(agent.events().slice(2)).toMatchObject([stop, { type: "finished", outcome: "stopped" }]);
  });

  it.each([
    ["none", "stopped"],
    ["once", "unknown"],
  ] as const)("journals a stopped call whose effect is %s as %s", async (effect, status) => {
    const { tools, begun, end } = held("work", effect);
    const agent = inMemory(inTurn(call("work")), { tools });
    await Promise.all([agent.drive(says("go")), begun.then(() => agent.arrive(stop)).then(end)]);
    expect(agent.all("result")).toMatchObject([{ status }]);
  });

  it.each([stop, clear])("does not run a tool when a $type lands just as its start is journalled", async (event) => {
    const { tools, run } = held("send", "once");
    const afterCommit = ([first]) => first.type === "started" && agent.arrive(event);
    const agent = inMemory(inTurn(call("send")), { tools, afterCommit });
    await agent.drive(says("go"));
    expect(agent.all("started")).toHaveLength(1);
    expect(run).not.toHaveBeenCalled();
  });

  it("keeps a result that comes after a clear from the next run", async () => {
    const { tools, begun, end } = held("send", "once");
    const agent = inMemory(inTurn(call("send"), "Hello."), { tools });
    await Promise.all([agent.drive(says("go")), begun.then(() => agent.arrive(clear, says("hello"))).then(end)]);
    expect(agent.requests[1].messages).toMatchObject([{ role: "user", text: expect.stringMatching(/hello$/) }]);
  });

  it("writes nothing more once another driver has taken the thread over", async () => {
    const { tools, run, begun, end } = held("send", "once");
    const agent = inMemory(inTurn(call("send"), "I cannot tell."), { tools });
    const frozen = agent.drive(says("go"));
    await begun;
    agent.restart();
    await agent.drive();
    const journal = agent.events();
    end();
    await frozen;
    expect(agent.events()).toEqual(journal);
    expect(agent.all("result")).toMatchObject([{ status: "unknown" }]);
    expect(run).toHaveBeenCalledOnce();
  });

  it("lets a running tool finish when it is closed, and takes no further step", async () => {
    const { tools, begun, end } = held("send", "once");
    const agent = inMemory(inTurn(call("send"), "Sent."), { tools });
    await Promise.all([agent.drive(says("go")), begun.then(agent.close).then(end)]);
    expect(agent.events().at(-1)).toMatchObject({ type: "result", status: "ok" });
  });

  it("counts the minutes that a run works, and not those in which the bot was down", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const pass = (minutes: number) => vi.setSystemTime(Date.now() + minutes * MINUTE);
    function script() {
      pass(2);
      if (agent.requests.length === 2) agent.close();
      return call("look_up", { page: agent.requests.length });
    }
    const agent = inMemory(script, { budget: { minutes: 9 } });
    await agent.drive(says("tides", { mode: "nonstop" }));
    pass(600);
    agent.restart();
    await agent.drive();
    expect(agent.all("finished")).toMatchObject([{ reason: "This run has used its budget of 9 minutes." }]);
    expect((await agent.state()).paused?.run.spent.ms).toBe(10 * MINUTE);
  });

  it("runs a mode that the core has never heard of", async () => {
    const haiku: Mode = {
      names: ["haiku"],
      traits: {},
      next({ run }) {
        const reply = run.log.findLast(is("reply"));
        if (reply) return { do: "finish", outcome: "answered", answer: `🌸 ${reply.text}` };
        return { do: "model", purpose: "step", instruction: "Answer in a haiku.", toolChoice: "none" };
      },
    };
    const agent = inMemory(inTurn("The tide goes out."), { modes: [...modes, haiku] });
    await agent.drive(says("tides", { mode: "haiku" }));
    expect(agent.requests[0].messages.at(-1)?.text).toBe("Answer in a haiku.");
    expect(agent.all("answer")).toMatchObject([{ text: "🌸 The tide goes out." }]);
  });
});

import { copyFileSync } from "node:fs";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { decide } from "../../../src/core/loop/decide.ts";
import { threadFold } from "../../../src/core/thread/fold.ts";
import { FoldCache } from "../../../src/core/thread/fold-cache.ts";
import { modes } from "../../../src/modes/index.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { openStore } from "../../../src/store/index.ts";
import { databaseIn } from "../../../src/store/sqlite/file.ts";
import { emptyFolder } from "../../store/folder.ts";
import { ana, asking, ben, call, clear, place, resume, rulesOf, says, stop } from "../journal.ts";

const lastLines = (thread) => thread.prompt().map((text) => text.split("\n").at(-1));

describe("the fold", () => {
  it("puts a message that comes during a call after that call's result", () => {
    const thread = asking("first");
    thread.reply(call("look_up"));
    thread.add(says("second"));
    thread.run({ text: "The result." });
    expect(lastLines(thread)).toEqual(["first", "", "The result.", "second"]);
  });

  it("starts no run for a message that is only context, and shows it to the model in the next", () => {
    const thread = asking("hello");
    thread.reply("Hello.");
    thread.finish();
    thread.add(says("lunch?", { author: ben, addressed: false }));
    expect(thread.next().do).toBe("wait");
    thread.add(says("what did Ben ask?"));
    thread.next();
    expect(lastLines(thread)).toEqual(["hello", "Hello.", "lunch?", "what did Ben ask?"]);
  });

  it("hides a request for another mode until its own run starts, which belongs to whoever asked", () => {
    const thread = asking("hello");
    thread.add(says("tides", { author: ben, mode: "plan" }));
    thread.reply("Hello.");
    expect(lastLines(thread)).not.toContain("tides");
    thread.finish();
    thread.next();
    expect(thread.state.run).toMatchObject({ mode: "plan", owner: ben, task: "tides" });
    expect(lastLines(thread).at(-1)).toBe("tides");
  });

  it("withdraws the waiting requests at a stop", () => {
    const thread = asking("hello");
    thread.add(says("more"), says("tides", { mode: "plan" }), stop);
    expect(thread.next().do).toBe("wait");
    expect(thread.state).toMatchObject({ run: undefined, backlog: [], paused: { outcome: "stopped" } });
  });

  it("starts no run whose request was withdrawn before the run was journalled", () => {
    const thread = asking("hello");
    const [, run] = thread.events;
    thread.add(clear, says("tides"), stop, { ...run, message: 4 });
    expect(thread.state.run).toBeUndefined();
  });

  it("keeps stopped work to be resumed while a question is answered, or fails", () => {
    const thread = asking("tides", { mode: "plan" });
    thread.add(stop, says("hello"));
    thread.reply("Hello.");
    thread.finish();
    thread.add(says("hello again"));
    thread.next();
    thread.add({ type: "finished", outcome: "failed" }, resume);
    expect(thread.state.run).toMatchObject({ mode: "plan", task: "tides" });
  });

  it("forgets the conversation and its sources at a clear, and keeps the settings and what was spent", () => {
    const thread = asking("hello");
    const source = { type: "source", number: 1, address: "https://example.org", title: "", key: "k" } as const;
    thread.add({ type: "configured", config: { steps: "off" }, by: ana }, source);
    thread.reply(call("look_up"));
    thread.add(clear, source, resume);
    expect(thread.prompt()).toEqual([]);
    expect(thread.state).toMatchObject({
      run: undefined,
      sources: [],
      config: { steps: "off" },
      spent: { input: 100 },
    });
  });

  it("charges a command's model call to the thread, and not to the run that is under way", () => {
    const thread = asking("hello", { budget: { tokens: 1000 } });
    thread.reply(call("look_up"));
    thread.run();
    thread.add({ type: "command", id: "q", place, name: "query", by: ben, usage: { input: 5000, output: 0, cost: 1 } });
    expect(thread.state.run?.spent).toMatchObject({ modelCalls: 1, input: 100, cost: 0 });
    expect(thread.state.spent).toMatchObject({ modelCalls: 2, input: 5100, cost: 1 });
    expect(thread.next().do).toBe("model");
  });

  it("gives a run that has spent its budget the same again when it is resumed", () => {
    const thread = asking("hello", { budget: { tokens: 100 } });
    thread.reply(call("look_up"));
    thread.run();
    expect(thread.finish()).toMatchObject({ outcome: "paused", reason: "This run has used its budget of 100 tokens." });
    thread.add(resume);
    expect(thread.state.run?.budget.limits).toMatchObject({ tokens: 210, dollars: 0 });
  });

  it("replaces the oldest turns with a summary that still states the task", () => {
    const thread = asking("measure the tides");
    thread.reply(call("look_up"));
    thread.run({ text: "Old." });
    const through = thread.state.seq;
    thread.reply(call("look_up", { page: 2 }));
    thread.run({ text: "New." });
    thread.add({ type: "compaction", seen: thread.state.seq, through, summary: "One page was read." });
    expect(thread.prompt()).toEqual([expect.stringMatching(/One page was read.*measure the tides$/s), "", "New."]);
  });
});

describe("the cache of folded states", () => {
  it("reads only what it has not yet applied, and applies each entry once", async () => {
    const entries = ["one", "two", "three"].map((text, at) => ({ seq: at + 1, at: 0, event: says(text) }));
    let written = 1;
    const read = vi.fn(async (_thread, after) => entries.slice(after, written));
    const cache = new FoldCache({ read }, threadFold(modes));
    await cache.current("thread");
    written = 3;
    const [state] = await Promise.all([cache.current("thread"), cache.current("thread")]);
    expect(read.mock.calls.map(([, after]) => after)).toEqual([0, 1, 1]);
    expect(state.waiting.map(({ seq }) => seq)).toEqual([1, 2, 3]);
  });
});

describe("a journal that was stored in format 1", () => {
  it("folds whole", async () => {
    const settings = parseSettings({ DATA_DIR: emptyFolder() });
    copyFileSync("test/fixtures/format-1.sqlite", databaseIn(settings.DATA_DIR));
    const { journal, close } = await openStore(settings);
    onTestFinished(close);
    const threads = new FoldCache(journal, threadFold(modes));
    const [turbine, greeting] = await Promise.all(
      ["turbine", "greeting"].map((name) => threads.current(`terminal-local-${name}`)),
    );
    expect(turbine.transcript.map(({ message }) => message.calls?.[0]?.name ?? message.text)).toEqual([
      expect.stringMatching(/How many blades\?$/),
      "calculate",
      "42",
      "memory_write",
      'Saved "café".',
      "It has 42 blades.",
    ]);
    expect(turbine).toMatchObject({ seq: 9, historyLimit: 6098, spent: { modelCalls: 3, toolCalls: 2, input: 300 } });
    expect(greeting.transcript.at(-1)?.message.text).toBe("Hello, Zoë.");
    for (const state of [turbine, greeting]) expect(decide(state, rulesOf({}), Date.now()).do).toBe("wait");
  });
});

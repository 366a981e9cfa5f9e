import { describe, expect, it } from "vitest";
import { configOf } from "../../../src/core/ports/services.ts";
import { asking, call, tool } from "../../core/journal.ts";

const tools = [tool("web_search", "none")];
const unusable = { problem: { correction: "Close the brace." } };

describe("the next step of a question", () => {
  it("is the model again after each result, until it replies with no call", () => {
    const thread = asking("go");
    thread.reply(call("look_up"));
    thread.run();
    thread.reply("Found.");
    expect(thread.finish()).toMatchObject({ outcome: "answered", answer: "Found." });
  });

  it.each([
    ["at the limit of 2 steps", 2, (page) => ({ page }), 2],
    ["because I was repeating myself", 42, () => ({}), 4],
  ])("is a last answer without tools %s", (why, maxSteps, argsOf, steps) => {
    const thread = asking("go", { maxSteps });
    for (let step = 0; step < steps; step++) {
      thread.reply(call("look_up", argsOf(step)));
      thread.run();
    }
    expect(thread.reply("Half of it.")).toMatchObject({ purpose: "wrap-up", toolChoice: "none" });
    expect(thread.finish()).toMatchObject({ outcome: "limit", answer: expect.stringContaining(why) });
  });

  it("is not cut short while the same call keeps giving new results", () => {
    const thread = asking("go");
    for (let percent = 0; percent < 6; percent++) {
      thread.reply(call("look_up"));
      thread.run({ text: `${percent}%` });
    }
    expect(thread.next()).toMatchObject({ purpose: "step" });
  });

  it("tells the model of a call to a tool that does not exist", () => {
    const thread = asking("go");
    thread.reply(call("fly"));
    expect(thread.next().do).toBe("model");
    expect(thread.prompt().at(-1)).toContain("there is no such tool");
  });

  it("corrects an unusable reply, then holds the model to a schema, and gives up after the fourth", () => {
    const thread = asking("go");
    const steps = [1, 2, 3, 4].map(() => thread.reply(unusable));
    expect(steps.slice(1, 3)).toMatchObject([
      { instruction: "Close the brace.", constrained: false },
      { instruction: "Close the brace.", constrained: true },
    ]);
    thread.next();
    expect(thread.events.at(-1)).toMatchObject({ type: "finished", outcome: "failed" });
  });

  it("is the search that the model only promised", () => {
    const thread = asking("When did it open?", { tools });
    thread.reply("I will search the web for that.");
    expect(thread.run()).toMatchObject([{ name: "web_search", args: { query: "When did it open?" } }]);
  });

  it("is the answer, when a promise to look something up is part of a translation", () => {
    const thread = asking("Put this in English: Hola Sam. Buscaré su factura hoy.", { tools });
    thread.reply("Hi Sam. I will look up your invoice today.");
    expect(thread.finish().answer).toBe("Hi Sam. I will look up your invoice today.");
  });

  it("uses the thread's own model and tools only while the operator allows them", () => {
    const chosen = { type: "configured", config: { model: "large", tools: ["shell", "look_up"] } } as const;
    const configs = [{ allowedModels: ["large"] }, { config: { tools: ["look_up", "send"] } }].map((setup) => {
      const { add, rules, state } = asking("go", setup);
      add(chosen);
      return configOf(rules, state);
    });
    expect(configs).toMatchObject([
      { model: "large", tools: ["look_up", "shell"] },
      { model: "scripted", tools: ["look_up"] },
    ]);
  });

  it.each([
    ["ok", "none"],
    ["failed", undefined],
  ] as const)("after the repeat of a search that was %s has the tool choice %s", (status, toolChoice) => {
    const thread = asking("go", { tools });
    for (const query of ["Orlan barrage", "the barrage, Orlan"]) {
      thread.reply(call("web_search", { query }));
      thread.run({ status });
    }
    expect(thread.next().toolChoice).toBe(toolChoice);
  });
});

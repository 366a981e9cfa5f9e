import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import { isSummary, lookUp, prose, startAgent } from "./in-process.ts";
import { gate, play, search } from "./script.ts";
import { createMachine } from "./world.ts";

type Agent = Awaited<ReturnType<typeof startAgent>>;

async function expectExactRequest(agent: Agent) {
  const { text, file } = await agent.send("/inspect");
  const { request, reply } = JSON.parse(file);
  expect(request).toEqual(agent.model.turns.at(-1)?.body);
  return { text, reply };
}

describe("inspect", () => {
  it.each(["ollama", "custom", "openai", "anthropic", "gemini"] as const)(
    "gives the request that %s really got, its reply, and tokens by part",
    async (provider) => {
      const agent = await startAgent({ provider });
      agent.pages.tides = prose(4000);
      agent.replies([{ ...lookUp("tides"), reasoning: "Hm." }, "Twice a day."]);
      await agent.say("when?");
      const { text, reply } = await expectExactRequest(agent);
      expect(reply.text).toBe("Twice a day.");

      const total = agent.model.turns.at(-1)?.tokens ?? 0;
      const parts = [...text.matchAll(/(system|tools|user|assistant|results) (\d+)/g)].map((match) => Number(match[2]));
      expect(text).toMatch(new RegExp(`🟪+🟧+🟦+🟩+🟨+.*\\b${total} tokens`, "su"));
      expect(Math.abs(parts.reduce((sum, part) => sum + part) - total)).toBeLessThan(4);
      expect(Math.max(...parts.slice(2))).toBe(parts[4]);
    },
  );

  it("stays exact after a schema, a step limit, a compaction, a failure and a change of settings", async () => {
    const agent = await startAgent({ model: { tools: false }, env: { MAX_STEPS: "2" } });
    agent.replies(["", "", '{"action":{"name":"finish","arguments":{"answer":"Yes."}}}']);
    await agent.say("one");
    expect(agent.model.turns.at(-1)?.schema).toBeDefined();
    await expectExactRequest(agent);

    agent.replies(["Action: look_up[a]", "Action: look_up[b]", "Noted."]);
    expect(await agent.say("two")).toContain("limit of 2 steps");
    await expectExactRequest(agent);

    while (!agent.model.turns.some(isSummary)) await agent.say(prose(8000));
    await expectExactRequest(agent);

    agent.replies([{ status: 400, error: "the model is unloaded" }]);
    await agent.say("three");
    await agent.say("/config instructions Be brief.");
    expect((await expectExactRequest(agent)).reply.error).toContain("unloaded");
  });

  it("shows the model that was asked, when the operator has chosen another since", async () => {
    const agent = await startAgent();
    await agent.say("hello");
    await agent.restart({ MODEL: "ollama/newer" });
    expect((await expectExactRequest(agent)).text).toContain("ollama/scripted");
  });

  it("has nothing to show before the first call or after a clear", async () => {
    const agent = await startAgent();
    const nothing = { text: expect.stringContaining("has not been called"), file: "" };
    expect(await agent.send("/inspect")).toEqual(nothing);
    await agent.say("a secret");
    await agent.say("/clear");
    expect(await agent.send("/inspect")).toEqual(nothing);
  });
});

describe("status", () => {
  it("gives the phase and step during a run, and the provider's tokens and their cost after it", async () => {
    const agent = await startAgent({ provider: "openai" });
    const held = gate();
    agent.replies([lookUp("tides"), () => held.opened.then(() => ({ text: "Twice a day." }))]);
    const answer = agent.say("when?");
    await eventually("the second call", () => agent.model.turns.length === 2);
    expect(await agent.interject("/status")).toMatch(/waiting for the model.*gpt-5\.4-mini.*for Ana.*step 1/s);
    held.open();
    await answer;

    const input = agent.model.turns.reduce((sum, { tokens }) => sum + tokens, 0);
    const after = await agent.say("/status");
    expect(after).toMatch(new RegExp(`idle.*2 model calls, 1 tool calls?, ${input} tokens in and 15 out`, "s"));
    expect(Number(/cost \$([\d.]+)/.exec(after)?.[1])).toBeGreaterThan(0);
  });

  it("says that the cost is unknown for a model with no price", async () => {
    const agent = await startAgent({ provider: "custom" });
    await agent.say("hello");
    expect(await agent.say("/status")).toContain("cost unknown");
  });
});

describe("config", () => {
  it("changes the model, tools and instructions of one thread, lastingly, until each is set to default", async () => {
    const agent = await startAgent({ env: { ALLOWED_MODELS: "larger, ollama/other" } });
    async function request(thread?: string) {
      await agent.say("hello", thread);
      const { body, tools, system } = agent.model.turns.at(-1) ?? {};
      return { model: body.model, tools, system: system?.replace(/\d\d:\d\d/, "") };
    }
    const usual = await request();
    for (const change of ["model larger", "tools calculate, look_up", "instructions Answer in **French**."]) {
      await agent.say(`/config ${change}`);
    }
    expect(agent.notices()).toContain("Ana set model to: larger");
    await agent.restart();
    expect(await agent.say("/config")).toMatch(/model:\*\* `ollama\/larger`.*`calculate`.*French.*replies/s);
    const changed = await request();
    expect(changed).toMatchObject({ model: "larger", system: `${usual.system}\n\nAnswer in **French**.` });
    expect(changed.tools?.filter((name) => name !== "read_more")).toEqual(["calculate", "look_up"]);
    expect(await request("other")).toEqual(usual);

    for (const name of ["model", "tools", "instructions"]) await agent.say(`/config ${name} default`);
    expect(await request()).toEqual(usual);
  });

  it("does not run a tool that is turned off", async () => {
    const agent = await startAgent({ provider: "custom" });
    await agent.say("/config tools none");
    agent.replies([lookUp("tides"), "I cannot."]);
    expect(await agent.say("when?")).toBe("I cannot.");
    expect(agent.lookedUp).toEqual([]);
  });

  it("hides the steps and shows them again", async () => {
    const agent = await startAgent();
    agent.replies([lookUp("hidden"), "Done.", lookUp("shown"), "Done."]);
    for (const line of ["/config steps off", "one", "/config steps replies", "two"]) await agent.say(line);
    const posted = agent.posts.map(({ text }) => text).join();
    expect(posted).toContain("All about shown");
    expect(posted).not.toContain("hidden");
  });

  it("refuses what it cannot take, says what it can, and changes nothing", async () => {
    const agent = await startAgent({ env: { ALLOWED_MODELS: "larger" } });
    const before = await agent.say("/config");
    expect(await agent.say("/config model openai/gpt-5.4")).toMatch(/`ollama\/larger`.*ALLOWED_MODELS/);
    expect(await agent.say("/config tools calculate, telephone")).toMatch(/no tool `telephone`.*`look_up`/);
    expect(await agent.say("/config steps many")).toMatch(/replies.*card.*off/);
    expect(await agent.say(`/config instructions ${"x".repeat(5000)}`)).toContain("these have 5000");
    for (const vague of ["colour blue", "model", "constructor x"]) {
      expect(await agent.say(`/config ${vague}`)).toContain("/config model NAME");
    }
    expect(await agent.say("/config")).toBe(before);
    expect(agent.notices()).toBe("");
  });
});

describe("chat --step", () => {
  it("waits before and after each model call and tool, and shows the prompt, reply and tokens", async () => {
    const { model, search: engine, launch } = await createMachine();
    play(model, { "when?": [search("tides", "Looking."), "Twice a day."] });
    const chat = launch(["chat", "--step"]);
    /** Types a line, and gives what is printed up to `until`. */
    async function type(line: string, until: string) {
      const from = chat.stderr.length;
      chat.child.stdin.write(`${line}\n`);
      await eventually(`"${until}"`, () => chat.stderr.includes(until, from));
      return chat.stderr.slice(from);
    }

    expect(await type("when?", "Before the model call")).toMatch(/\[prompt\].*reply.*action.*observation/);
    const prompt = await type("p", "\n}");
    await type("t", "of a window of 8192");
    expect(model.turns).toEqual([]);

    expect(await type("", "After the model call")).toContain("[reply]");
    expect(JSON.parse(/^\{$.*^\}$/ms.exec(prompt.replace(/^.*› /gm, ""))?.[0] ?? "")).toEqual(model.turns[0]?.body);
    await type("r", '"tides"');
    expect(await type("", "Before web_search")).toContain("[action]");
    expect(engine.asked).toEqual([]);
    expect(await type("", "After web_search")).toContain("[observation]");
    expect(model.turns).toHaveLength(1);

    // With no one left to ask, it runs to the end.
    chat.child.stdin.end();
    expect(await chat.exited).toBe(0);
    expect(chat.stdout).toBe("Twice a day.\n");
  });
});

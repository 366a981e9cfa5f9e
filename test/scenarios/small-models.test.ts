import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { lookUp, prose, startAgent } from "./in-process.ts";

const action = (name: string, args: object) => JSON.stringify({ action: { name, arguments: args } });

describe("a reply that cannot be used", () => {
  it("gets a correction that names the mistake, then a schema, and then the run goes on freely", async () => {
    const agent = await startAgent({ model: { tools: false } });
    const slips = ["Action: telephone[harbour]", "Thought: I should look."];
    agent.replies([...slips, action("look_up", { page: "tides" }), "Action: finish[Twice a day.]"]);
    expect(await agent.say("when?")).toBe("Twice a day.");

    const { turns } = agent.model;
    expect(turns[1]?.latest).toMatch(/telephone.*look_up/s);
    expect(turns.map(({ schema }) => Boolean(schema))).toEqual([false, false, true, false]);
    expect(agent.lookedUp).toEqual(["tides"]);
    expect(agent.posts.map(({ text }) => text).join()).not.toMatch(/Action:|"action"/);
  });

  it("is asked for under a schema at once when Ollama swallows the call", async () => {
    const agent = await startAgent();
    agent.replies([{ calls: [["look_up", '{"page": tides']] }, action("finish", { answer: "Twice a day." })]);
    expect(await agent.say("when?")).toBe("Twice a day.");
    expect(JSON.stringify(agent.model.turns[1]?.schema)).toContain("look_up");
  });

  it("is told which argument is missing, and gets a schema the second time", async () => {
    const agent = await startAgent({ provider: "custom" });
    const empty: Reply = { calls: [["look_up", {}]] };
    agent.replies([empty, empty, action("look_up", { page: "tides" }), "Done."]);
    expect(await agent.say("when?")).toBe("Done.");
    expect(agent.model.turns[1]?.latest).toMatch(/look_up.*page/s);
    expect(agent.model.turns.map(({ schema }) => Boolean(schema))).toEqual([false, false, true, false]);
    expect(agent.lookedUp).toEqual(["tides"]);
  });

  it("ends the run in plain words when it keeps coming, and the next question works", async () => {
    const agent = await startAgent();
    agent.replies([""]);
    expect(await agent.say("when?")).toMatch(/^Failed: The model gave 4 replies in a row that I could not use/);
    expect(agent.notices()).toContain("try a larger model");
    agent.replies(["At noon."]);
    expect(await agent.say("please?")).toBe("At noon.");
    expect(agent.model.turns.at(-1)?.schema).toBeUndefined();
  });

  it.each<Reply>([{ breaks: "quietly" }, { breaks: "abruptly" }, { cutOff: true }])(
    "runs nothing when the stream ends inside a call's arguments (%o), and keeps the history valid",
    async (ending) => {
      const agent = await startAgent({ provider: "custom" });
      agent.replies([{ calls: [["look_up", '{"page":"sol']], ...ending }]);
      expect(await agent.say("what of solar?")).toMatch(/^Failed:/);
      agent.replies([lookUp("solar"), "It shines."]);
      expect(await agent.say("try again")).toBe("It shines.");
      expect(agent.lookedUp).toEqual(["solar"]);
    },
  );
});

describe("reasoning", () => {
  it("shows as a thought, and never in a draft or the answer", async () => {
    const agent = await startAgent();
    const shown = (kind: string) => agent.posts.filter(({ view }) => view.kind === kind).map(({ text }) => text);
    async function* chunks() {
      yield* ["<thou", "ght>draft</thought>", "Paris is "];
      await eventually("a draft", () => shown("draft").length);
      yield "the capital.";
    }
    agent.replies([{ chunks: chunks() }]);
    expect(await agent.say("the capital of France?")).toBe("Paris is the capital.");
    expect([...shown("draft"), ...shown("answer")].join()).not.toMatch(/draft|<|thou/);
    expect(shown("steps").join()).toContain("💭 draft");
  });

  it.each([
    ["anthropic", "signature_"],
    ["openai", "signature_"],
    ["gemini", "signature_"],
    ["openrouter", "signature_"],
    ["deepseek", "Perhaps the moon."],
  ] as const)("goes back to %s after a restart, and to no other provider", async (provider, mark) => {
    const agent = await startAgent({ provider });
    const sent = () => JSON.stringify(agent.model.turns.at(-1)?.body);
    agent.replies([{ ...lookUp("tides"), reasoning: "Perhaps the moon." }, () => new Promise(() => {})]);
    await agent.interject("why tides?");
    await eventually("the second call", () => agent.model.turns.length === 2);
    agent.replies(["The moon."]);
    await agent.restart();
    await eventually("the answer", () => agent.posts.some(({ text }) => text === "The moon."));
    expect(sent()).toContain(mark);
    expect(agent.lookedUp).toEqual(["tides"]);

    for (const other of ["anthropic", "openai", "gemini", "deepseek", "custom"] as const) {
      if (other === provider) continue;
      await agent.restart(agent.model.env[other]);
      expect(await agent.say("sure?")).toBe("The moon.");
      expect(sent()).toContain("All about tides.");
      expect(sent()).not.toMatch(/signature_\d|Perhaps the moon/);
    }
  });
});

describe("a model that makes no progress", () => {
  const alternate = ({ latest, results }: Turn): Reply =>
    latest.includes("Stop using tools") ? { text: "So far: a and b." } : lookUp(results.length % 2 ? "b" : "a");

  it("is told, then stopped, with what it has so far", async () => {
    const agent = await startAgent();
    agent.replies([alternate]);
    expect(await agent.say("dig")).toMatch(/^So far: a and b\..*I was repeating myself/s);
    const told = agent.model.turns.at(-1)?.results.map((result) => result.includes("this exact call before"));
    expect(told).toEqual([false, false, true, true, true]);
  });

  it("is noticed too when the repeated result is too large to show whole", async () => {
    const agent = await startAgent({ env: { MAX_STEPS: "8" } });
    agent.pages.a = prose(20_000);
    agent.replies([({ latest }) => (latest.includes("Stop using tools") ? { text: "So far: a." } : lookUp("a"))]);
    expect(await agent.say("dig")).toContain("I was repeating myself");
  });

  it("gives its last finding when it will not stop calling tools", async () => {
    const agent = await startAgent();
    agent.replies([lookUp("a")]);
    expect(await agent.say("dig")).toMatch(/All about a\..*I was repeating myself/s);
    expect(agent.lookedUp).toHaveLength(4);
  });

  it("is not one that repeats a call whose result changes", async () => {
    const agent = await startAgent();
    const poll = ({ results }: Turn) => {
      agent.pages.build = `${results.length * 20}% done`;
      return results.length < 6 ? lookUp("build") : { text: "Built." };
    };
    agent.replies([poll]);
    expect(await agent.say("watch the build")).toBe("Built.");
    expect(agent.model.turns.at(-1)?.all).not.toContain("this exact call before");
  });
});

describe("FALLBACK_MODEL", () => {
  it("takes over in the middle of a run, the thread is told, and the next run tries the first model again", async () => {
    const agent = await startAgent({ provider: "anthropic" });
    await agent.restart({ FALLBACK_MODEL: "ollama/spare", OLLAMA_HOST: agent.model.url });
    agent.replies([
      { ...lookUp("tides"), reasoning: "Hm." },
      { status: 529, error: "Overloaded" },
      lookUp("moon"),
      "Done.",
    ]);
    expect(await agent.say("why tides?")).toBe("Done.");
    await agent.say("thanks");
    const providers = agent.model.turns.map(({ provider }) => provider);
    expect(providers).toEqual(["anthropic", "anthropic", "ollama", "ollama", "anthropic"]);
    expect(agent.notices()).toMatch(/^🔁 ollama\/spare takes over.*Overloaded/);
  });

  it("ends the run when it fails too", async () => {
    const agent = await startAgent({ env: { FALLBACK_MODEL: "spare" } });
    agent.replies([({ body }) => ({ status: 400, error: `${body.model} is unloaded` })]);
    expect(await agent.say("hello")).toMatch(/^Failed: .*spare is unloaded/);
    expect(agent.model.turns).toHaveLength(2);
  });
});

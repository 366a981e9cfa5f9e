import { describe, expect, it } from "vitest";
import { startAgent } from "../../scenarios/in-process.ts";
import { planOf } from "../../scenarios/plans.ts";
import type { Turn } from "../../stand-ins/model.ts";

/** The model gives these plans in turn, a short analysis of each step, and then its answer. */
async function planning(plans: string[], provider = "anthropic") {
  const answer = "<analysis>All is in.</analysis><final>Done.</final>";
  const agent = await startAgent({ provider });
  agent.model.script = ({ schema, latest }: Turn) => {
    if (schema && !latest.includes("Next is step")) return { text: plans.length > 1 ? plans.shift() : plans[0] };
    return { text: latest.includes("Next is step") ? "<analysis>So far so good.</analysis>" : answer };
  };
  const checklist = () => agent.posts.findLast(({ view }) => view.name === "plan")?.text;
  return {
    ...agent,
    checklist,
    asked: (text: string) => agent.model.turns.filter(({ latest }) => latest.includes(text)),
  };
}

describe("a plan", () => {
  it("passes one step's output to the next, and answers without its tags", async () => {
    const agent = await planning([
      planOf(["a", "look_up", { page: "index" }], ["b", "look_up", { page: "see {{a.output}}" }]),
    ]);
    agent.pages.index = "page two";
    expect(await agent.say("/plan follow the index")).toBe("Done.");
    expect(agent.lookedUp).toEqual(["index", "see page two"]);
    expect(agent.checklist()).toContain("📋 **Plan**\n✅ Do a (look_up)\n✅ Do b (look_up)\n✅ Done: 2 of 2 steps");
    const shown = agent.posts.map(({ text }) => text).join("\n");
    expect(shown).toContain("💭 So far so good.");
    expect(shown).toContain("💭 All is in.");
    expect(shown).not.toMatch(/analysis|final>/);
  });

  it("gives a failed step's dependants the output of its replacement", async () => {
    const first = planOf(["a", "calculate", { expression: "1 +" }], ["b", "look_up", { page: "{{a.output}}" }]);
    const agent = await planning([first, planOf(["a2", "calculate", { expression: "1 + 1" }])]);
    await agent.say("/plan go");
    expect(agent.lookedUp).toEqual(["2"]);
    expect(agent.checklist()).toContain("🔁 Do a (calculate, replaced)\n✅ Do a2");
  });

  it("takes a replacement that repeats the steps still to come, and runs those once", async () => {
    const later = ["b", "look_up", { page: "{{a.output}}" }] as const;
    const first = planOf(["a", "calculate", { expression: "1 +" }], later);
    const agent = await planning([first, planOf(later), planOf(["a", "calculate", { expression: "1 + 1" }], later)]);
    await agent.say("/plan go");
    expect(agent.asked("Write only what replaces a")).toHaveLength(1);
    expect(agent.lookedUp).toEqual(["2"]);
  });

  it("makes a small model write a step's arguments again once there are results", async () => {
    const agent = await planning([], "ollama");
    agent.pages.turbines = "It has 23, of 17 MW each.";
    agent.replies([
      planOf(["a", "look_up", { page: "turbines" }], ["b", "calculate", { expression: "count * power" }]),
      JSON.stringify({ known: "There are 23 of 17 MW.", arguments: { expression: "23 * 17" } }),
      "Done.",
    ]);
    await agent.say("/plan go");
    expect(agent.model.turns[1]?.schema.properties.arguments.required).toEqual(["expression"]);
    expect(agent.model.turns[2]?.results.at(-1)).toBe("391");
    expect(agent.model.turns[2]?.all).not.toMatch(/"steps"|"arguments"/);
    expect(agent.posts.map(({ text }) => text).join()).toContain("💭 There are 23 of 17 MW.");
  });

  it("does not let a small model change arguments that the request gave", async () => {
    const agent = await planning([], "ollama");
    agent.replies([planOf(["a", "look_up", { page: "tides" }], ["b", "look_up", { page: "moon" }]), "Done."]);
    expect(await agent.say("/plan look up tides and moon")).toBe("Done.");
    expect(agent.model.turns).toHaveLength(2);
  });

  it("asks a small model for one step, under a set id, in place of one that failed", async () => {
    const agent = await planning([], "ollama");
    const retry = ({ schema }: Turn) => {
      const [id] = schema.properties.steps.items.anyOf[0].properties.id.enum;
      return { text: planOf([id, "calculate", { expression: "1 + 1" }]) };
    };
    agent.replies([planOf(["a", "calculate", { expression: "1 +" }]), retry, "Done."]);
    expect(await agent.say("/plan go")).toBe("Done.");
    expect(agent.model.turns.at(-1)?.results.at(-1)).toBe("2");
  });

  it("skips a small model's step that would need a result that never came", async () => {
    const agent = await planning([], "ollama");
    const save = planOf(["a", "calculate", { expression: "1 +" }], ["b", "look_up", { page: "the sum" }]);
    agent.replies([save, planOf(), "It failed."]);
    expect(await agent.say("/plan go")).toBe("It failed.");
    expect(agent.lookedUp).toEqual([]);
    expect(agent.checklist()).toContain("Do b (look_up, skipped)");
  });

  it("passes on the whole of a long output, and fails a step that would get only part of one", async () => {
    const steps = (page: string) => planOf(["a", "look_up", { page }], ["b", "look_up", { page: "{{a.output}}" }]);
    const agent = await planning([steps("long"), steps("huge"), planOf()]);
    Object.assign(agent.pages, { long: "word ".repeat(8000), huge: "word ".repeat(20_000) });
    await agent.say("/plan go");
    await agent.say("/plan again", "other");
    expect(agent.lookedUp).toEqual(["long", agent.pages.long, "huge"]);
    expect(agent.checklist()).toContain("Do b (look_up, failed)");
  });
});

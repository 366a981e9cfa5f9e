import { describe, expect, it } from "vitest";
import { is } from "../../../src/core/thread/events.ts";
import { ana, asking, ben, call, MINUTE, place, resume, says, TOOLS, tool } from "../../core/journal.ts";

const FACT = "The Orlan barrage opened in 1988.";
const QUESTION = "When did the Orlan barrage open?";
const tools = [...TOOLS, tool("web_search", "none")];
const source = { type: "source", number: 1, address: "https://example.org/", title: "Orlan", key: "k" } as const;
const finding = { type: "finding", number: 1, claim: FACT, source: 1, quote: FACT } as const;
const cycleOf = ({ events }) => events.findLast(is("cycle")).number;

describe("the next step of free research", () => {
  const researching = (setup = {}) => asking("tides", { mode: "research", ...setup });

  /** The model makes one call, which journals these events, and ends the cycle with a note. */
  function cycle(thread, ...events) {
    const { instruction } = thread.reply(call("look_up"));
    thread.run({}, ...events);
    thread.reply("Try the turbines next.");
    return instruction;
  }

  it("opens each cycle with the last one's note, and pauses after three that found nothing new", () => {
    const thread = researching();
    cycle(thread, source);
    const openings = [2, 3, 4].map(() => cycle(thread));
    expect(openings[0]).toMatch(/cycle 2.*Your note from the last cycle: Try the turbines next/s);
    expect(thread.finish()).toMatchObject({ outcome: "paused", reason: "3 cycles in a row found nothing new." });
  });

  it("pauses with its findings at its budget of cycles, and starts the next cycle when resumed", () => {
    const thread = researching({ budget: { cycles: 1 } });
    cycle(thread, source, finding);
    expect(thread.finish()).toMatchObject({ outcome: "paused", answer: expect.stringContaining(FACT) });
    thread.add(resume);
    expect(thread.next().instruction).toContain("Research cycle 2");
  });

  it("leaves a teammate's question to a run of its own, when it fails before answering that", () => {
    const thread = researching();
    cycle(thread, source);
    thread.add(says("What have you found?", { author: ben }));
    for (let tries = 0; tries < 4; tries++) thread.reply({ problem: { correction: "Close the brace." } });
    thread.next();
    expect(thread.state.run).toMatchObject({ mode: "ask", task: "What have you found?" });
  });

  it("does not count the time for which it stood stopped", () => {
    const thread = researching({ budget: { minutes: 5 } });
    thread.add({ type: "stop", by: ana });
    thread.next();
    thread.wait(60 * MINUTE);
    thread.add(resume);
    cycle(thread);
    expect(thread.next()).toMatchObject({ purpose: "reflect" });
  });

  it("asks for the facts of a cycle that read the web and recorded none", () => {
    const thread = researching({ tools: [...tools, tool("record_finding", "repeatable")] });
    thread.reply(call("web_search"));
    thread.run({ origin: "web" });
    thread.reply("It is old.");
    const fact = { source: 1, quote: FACT, claim: FACT };
    expect(thread.reply(JSON.stringify({ facts: [fact] })).purpose).toBe("extract");
    expect(thread.run()).toMatchObject([{ name: "record_finding", args: fact }]);
  });

  it("answers a teammate, goes on, and checks a disputed finding first in the next cycle", () => {
    const thread = researching();
    thread.reply(call("look_up"));
    thread.run({}, source, finding);
    thread.add(says("how is it going?", { author: ben }), { type: "vote", finding: 1, disputed: true, by: ben });
    expect(thread.reply("Well.").purpose).toBe("aside");
    expect(thread.finish()).toEqual({ do: "finish", answer: "Well." });
    thread.reply("A note.");
    expect(thread.next().instruction).toMatch(/^First, check "The Orlan.*Ben disputes/);
  });

  it("waits 30 minutes for the reply to its question, and then goes on without one", () => {
    const thread = researching();
    thread.reply(call("look_up"));
    thread.run({}, { type: "said", text: "Which coast?", asks: true });
    expect(thread.next()).toEqual({ do: "wait", until: 30 * MINUTE });
    thread.wait(30 * MINUTE);
    expect(thread.next().do).toBe("model");
    expect(thread.prompt().at(-1)).toContain("Nobody replied in time");
  });

  it("writes the report once the model concludes, and repairs it once", () => {
    const thread = researching();
    thread.reply(call("look_up"));
    thread.run({}, source, finding, { type: "concluded" });
    expect(thread.reply("<final>In 1999.</final>").instruction).toContain(FACT);
    expect(thread.next()).toMatchObject({ do: "finish", repairable: true });
    thread.add({ type: "review", problems: ["1999 is not in [1]."] });
    expect(thread.reply("<final>In 1988.</final>").instruction).toContain("1999 is not in [1].");
    expect(thread.finish()).toEqual({ do: "finish", outcome: "answered", answer: "In 1988.", rejected: [] });
  });

  it("is one scheduled run for all the times that a watch missed, which says nothing without news", () => {
    const thread = asking("hello");
    thread.reply("Hello.");
    thread.finish();
    thread.add({ type: "watch", watch: { goal: "tides", cron: "0 * * * *", timezone: "UTC" }, place, by: ben });
    expect(thread.next()).toEqual({ do: "wait", until: 60 * MINUTE });
    thread.wait(200 * MINUTE);
    cycle(thread);
    expect(thread.state.run).toMatchObject({ mode: "watch", owner: ben });
    expect(thread.finish()).toEqual({ do: "finish", outcome: "answered" });
    expect(thread.next()).toEqual({ do: "wait", until: 240 * MINUTE });
  });
});

describe("the next step of guided research", () => {
  const guided = (goal: string, setup = {}) => asking(goal, { mode: "research", small: true, tools, ...setup });
  const answer = (text: string) => JSON.stringify({ answer: text });

  /** The search finds one sentence. Gives its query. */
  function search(thread) {
    thread.add(source);
    return thread.run({ extracts: [{ source: 1, sentences: [{ text: FACT }] }] })[0].args.query;
  }

  it("searches without the model, has it read the sentences, and writes the report itself", () => {
    const thread = guided(QUESTION);
    expect(search(thread)).toBe(QUESTION);
    expect(thread.reply(answer("It opened in 1988.")).instruction).toContain(FACT);
    expect(thread.finish().answer).toBe(`It opened in 1988. [1]\n\n**Evidence**\n- “${FACT}” [1]`);
    expect(thread.prompt()).toHaveLength(2);
  });

  it("records no answer that its evidence lacks, and searches for what is missing in a new cycle", () => {
    const thread = guided(QUESTION);
    search(thread);
    thread.reply(answer("It opened in 1999."));
    expect(thread.reply('{"search": "Orlan opening"}').purpose).toBe("missing");
    expect(search(thread)).toBe("Orlan opening");
    expect(cycleOf(thread)).toBe(2);
    expect(thread.finish().answer).toMatch(/^I found no evidence/);
    expect(thread.state.research.findings).toEqual([]);
  });

  it("splits a broad goal into questions, and pauses between them at its budget", () => {
    const thread = guided("the Orlan barrage", { budget: { cycles: 1 } });
    expect(thread.reply(JSON.stringify({ questions: [QUESTION, "Who built it?"] })).purpose).toBe("agenda");
    search(thread);
    thread.reply(answer("It opened in 1988."));
    expect(thread.finish()).toMatchObject({ outcome: "paused", answer: expect.stringContaining("1988") });
    thread.add(resume);
    expect(search(thread)).toBe("Who built it?");
  });

  it("makes a search again that a stop cut short", () => {
    const thread = guided(QUESTION);
    thread.start();
    thread.stopAndResume();
    expect(search(thread)).toBe(QUESTION);
    expect(cycleOf(thread)).toBe(1);
  });

  it.each([
    ["a small model", {}, "tools"],
    ["a capable model", { small: false }, "model"],
    ["a capable model that is set to it", { small: false, config: { research: "guided" } }, "tools"],
    ["a small model with no search", { tools: TOOLS }, "model"],
    ["a nonstop run", { mode: "nonstop" }, "model"],
  ])("is chosen, or not, for %s", (_, setup, first) => {
    expect(guided(QUESTION, setup).next().do).toBe(first);
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { findingsIn, isSummary, lookUp, prose, startAgent } from "./in-process.ts";
import { gate } from "./script.ts";

const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
const largest = (turns: Turn[]) => Math.max(...turns.map(({ tokens }) => tokens));
const recall = ({ all }: Turn): Reply => ({ text: findingsIn(all).join(" ") });
const findings = (count: number) => upTo(count).map((number) => `FINDING-${number}`);

/** Follows the note about what was left out, and then each part's note, until `wanted` is in sight. */
function readUntil(wanted: string) {
  let id = "";
  return ({ latest }: Turn): Reply => {
    if (latest.includes(wanted)) return { text: "Found it." };
    id ||= /read_more with id "(.+?)"/.exec(latest)?.[1] ?? "";
    const from = /from (\d+)/.exec(latest)?.[1];
    return from ? { calls: [["read_more", { id, from: Number(from) }]] } : { text: "It is nowhere." };
  };
}

/** Fills the thread with questions of 3,000 characters, each with a finding of its own. */
async function fill(agent: Awaited<ReturnType<typeof startAgent>>, count: number) {
  for (const finding of findings(count)) await agent.say(`${finding} ${prose(3000)}`);
}

describe("a message or result that is large", () => {
  it("sets Ollama's window, and keeps the first fact of a 6,000-token question", async () => {
    const agent = await startAgent();
    agent.replies([recall]);
    expect(await agent.say(`FINDING-1 ${prose(24_000)} What came first?`)).toBe("FINDING-1");
    expect(agent.model.turns).toMatchObject([{ body: { truncate: false, options: { num_ctx: 8192 } } }]);
    expect(agent.model.turns[0]?.latest).toMatch(/characters are left out.*What came first\?$/s);
    expect(agent.notices()).toContain("too long for the model to see at once");
  });

  it("lets the model read the middle of a question that is larger than the window", async () => {
    const agent = await startAgent();
    agent.replies([readUntil("the code is 4711")]);
    expect(await agent.say(`${prose(30_000)} the code is 4711 ${prose(30_000)}`)).toBe("Found it.");
    expect(largest(agent.model.turns)).toBeLessThan(8192);
  });

  it("stores a result whole, and gives every character of it in parts, after a restart too", async () => {
    const agent = await startAgent({ env: { MODEL_CONTEXT: "32000" } });
    const whole = upTo(2500).join(" 🌊 naïve ");
    agent.pages.log = whole;
    agent.replies([lookUp("log"), "That is long."]);
    await agent.say("read the log");
    const [start = "", note, end = ""] = agent.model.turns.at(-1)?.latest.split("\n") ?? [];
    expect(whole.startsWith(start) && whole.endsWith(end)).toBe(true);
    expect(note).toContain(`${whole.length - start.length - end.length} characters are left out`);

    await agent.restart();
    const read = readUntil("That is the end.");
    let parts = "";
    agent.replies([
      (turn) => read({ ...turn, latest: note ?? "" }),
      (turn) => {
        parts += turn.latest.split("\n")[0];
        return read(turn);
      },
    ]);
    expect(await agent.say("read the rest")).toBe("Found it.");
    expect(start + parts).toBe(whole);
  });

  it("does not let one thread read what another has stored", async () => {
    const agent = await startAgent({ provider: "custom" });
    agent.pages.log = prose(20_000);
    const peek: Reply = { calls: [["read_more", { id: "call_1", from: 0 }]] };
    const report = ({ latest }: Turn) => ({ text: latest });
    agent.replies([lookUp("log"), peek, report, peek, report]);
    expect(await agent.say("read the log")).toMatch(/^the tide comes in/);
    expect(await agent.say("and here?", "other")).toMatch(/^Error from read_more: nothing is stored/);
  });

  it("names the setting when the window cannot hold even the tools and instructions", async () => {
    const agent = await startAgent({ env: { MODEL_CONTEXT: "1024" } });
    await agent.say(`/config instructions ${prose(1900)}`);
    expect(await agent.say("hello")).toMatch(/^Failed: .*1024 tokens, is too small.*MODEL_CONTEXT/);
    expect(agent.model.turns).toEqual([]);
  });
});

describe("a reply that a content filter stops", () => {
  const filtered = ({ all }: Turn): Reply =>
    all.includes("FORBIDDEN")
      ? { ending: { stop_reason: "refusal", stop_details: { category: "bio", explanation: null } } }
      : { text: findingsIn(all).join(" ") };

  it.each([
    ["the question", "FORBIDDEN things?", []],
    ["a result", "What is on the page?", [lookUp("bad")]],
    ["the question, after a call", "FORBIDDEN things?", [lookUp("good")]],
  ])("does not spoil the thread when the cause is in %s", async (_, question, calls) => {
    const agent = await startAgent({ provider: "anthropic" });
    agent.pages.bad = "FORBIDDEN";
    agent.replies(["Noted.", ...calls, filtered]);
    await agent.say("FINDING-1");
    expect(await agent.say(question)).toMatch(/^Failed: .*\(bio\)\. .*not be shown that part again/);
    await agent.restart();
    expect(await agent.say("FINDING-2")).toBe("FINDING-1 FINDING-2");
  });
});

describe("compaction", () => {
  it.each([true, false])("keeps the task and every finding over 30 results of 10 KB (tools: %s)", async (tools) => {
    const agent = await startAgent({ model: { tools } });
    for (const page of upTo(30)) agent.pages[page] = `FINDING-${page} ${prose(10_000)}`;
    const steps = upTo(30).map((page) => (tools ? lookUp(`${page}`) : `Action: look_up[${page}]`));
    agent.replies([...steps, recall]);

    expect(await agent.say("survey the harbour")).toBe(findings(30).join(" "));
    const asked = agent.model.turns.filter((turn) => !isSummary(turn));
    expect(asked).toHaveLength(31);
    expect(asked.filter(({ all }) => !all.includes("survey the harbour"))).toEqual([]);
    expect(asked.slice(1).map(({ latest }) => findingsIn(latest).join())).toEqual(findings(30));
    expect(largest(agent.model.turns)).toBeLessThan(8192 * 0.8);
    expect(agent.model.turns.length - asked.length).toBeLessThanOrEqual(15);
    expect(agent.notices()).toContain("I summarised the oldest messages");
  });

  it("keeps three parallel calls with their results when the window's edge falls among them", async () => {
    const agent = await startAgent();
    agent.replies(["Noted."]);
    await fill(agent, 6);
    expect(agent.model.turns.some(isSummary)).toBe(false);
    const pages = ["a", "b", "c"];
    for (const page of pages) agent.pages[page] = prose(2000);
    agent.replies([{ calls: pages.map((page) => ["look_up", { page }]) }, recall]);

    expect(await agent.say("compare them")).toBe(findings(6).join(" "));
    const [summary, last] = agent.model.turns.slice(-2) as [Turn, Turn];
    expect(isSummary(summary)).toBe(true);
    expect(last.messages.slice(-4).map(({ role }) => role)).toEqual(["assistant", "tool", "tool", "tool"]);
  });

  it("summarises in several calls a history that is too large for one, each building on the last", async () => {
    const agent = await startAgent({ env: { MODEL_CONTEXT: "64000" } });
    agent.replies(["Noted."]);
    await fill(agent, 20);
    await agent.restart({ MODEL_CONTEXT: "4096" });
    const before = agent.model.turns.length;
    agent.replies([recall]);

    expect(await agent.say("what do we know?")).toBe(findings(20).join(" "));
    const after = agent.model.turns.slice(before);
    expect(after.filter(isSummary).length).toBeGreaterThan(3);
    expect(largest(after)).toBeLessThan(4096);
  });

  it("tells the thread once when several summaries follow each other", async () => {
    const agent = await startAgent({ env: { MODEL_CONTEXT: "64000" } });
    agent.replies(["Noted."]);
    await fill(agent, 12);
    await agent.restart({ MODEL_CONTEXT: "4096" });
    await agent.say("what do we know?");
    expect(agent.notices().match(/summarised/g)).toHaveLength(1);
  });

  it("compacts by 64K tokens however large the window is", async () => {
    const agent = await startAgent({ provider: "custom", env: { MODEL_CONTEXT: "1000000" } });
    agent.replies(["Noted."]);
    for (const finding of findings(5)) await agent.say(`${finding} ${prose(60_000)}`);
    expect(largest(agent.model.turns)).toBeLessThan(64_000);
    expect(findingsIn(agent.model.turns.at(-1)?.all ?? "")).toEqual(findings(5));
  });

  it.each<[string, Reply]>([
    ["fails", { status: 400, error: "no summaries today" }],
    ["is empty", { text: " " }],
  ])("drops the oldest turns when the summary %s, and tells the thread and the model", async (_, failure) => {
    const agent = await startAgent();
    agent.replies(["Noted."], () => failure);
    await fill(agent, 8);
    const { all } = agent.model.turns.at(-1) as Turn;
    expect(all).toMatch(/dropped without a summary.*FINDING-8/s);
    expect(all).not.toContain("FINDING-1");
    expect(agent.notices()).toContain("I could not summarise the oldest messages, so I dropped them");
    expect(agent.notices()).not.toContain("I summarised");
  });

  it.each<[string, Reply]>([
    ["is overloaded", { status: 503, error: "overloaded" }],
    ["is over its rate limit", { status: 429 }],
    ["has no credit", { status: 402 }],
    ["rejects the key", { status: 401 }],
    ["is missing", { status: 404 }],
    ["rejects every request", { status: 400, error: "This region is not served." }],
    ["breaks off", { breaks: "abruptly" }],
  ])("keeps the whole past when the model %s just as a summary is due", async (_, failure) => {
    const agent = await startAgent();
    agent.replies(["Noted."]);
    await fill(agent, 6);
    agent.replies([failure], () => failure);
    expect(await agent.say(`FINDING-7 ${prose(7000)}`)).toMatch(/^Failed: /);
    agent.replies([recall]);
    expect(await agent.say("what do we know?")).toBe(findings(7).join(" "));
  });

  it("asks again for a summary that came back empty", async () => {
    const agent = await startAgent();
    let asked = 0;
    agent.replies([recall], (turn) => (asked++ === 0 ? { text: " " } : recall(turn)));
    await fill(agent, 8);
    expect(asked).toBeGreaterThan(1);
    expect(await agent.say("what do we know?")).toBe(findings(8).join(" "));
  });

  it("asks FALLBACK_MODEL for the summary before it drops anything", async () => {
    const agent = await startAgent({ env: { FALLBACK_MODEL: "spare" } });
    agent.replies(["Noted."]);
    await fill(agent, 6);
    agent.replies([recall]);
    const healthy = agent.model.script;
    agent.model.script = (turn) => (turn.body.model === "spare" ? healthy(turn) : { status: 503, error: "down" });
    expect(await agent.say(`FINDING-7 ${prose(5000)}`)).toBe(findings(7).join(" "));
  });

  it("uses the operator's prompt from COMPACTION_PROMPT_FILE", async () => {
    const agent = await startAgent();
    const file = join(agent.folder, "prompt.txt");
    writeFileSync(file, "\ufeffFasse alles kurz zusammen.\r\n");
    await agent.restart({ COMPACTION_PROMPT_FILE: file });
    agent.replies(["Noted."]);
    await fill(agent, 8);
    expect(agent.model.turns.find(isSummary)?.system).toBe("Fasse alles kurz zusammen.");
  });

  it.each(["custom", "openai", "anthropic", "gemini"] as const)(
    "compacts and tries again when %s says that the prompt is too long",
    async (provider) => {
      const agent = await startAgent({ provider, env: { MODEL_CONTEXT: "32000" } });
      agent.replies(["Noted."]);
      await fill(agent, 7);
      agent.model.options.window = 5000;
      agent.replies([recall]);
      expect(await agent.say("what do we know?")).toBe(findings(7).join(" "));
      expect(agent.model.turns.slice(7).filter(({ tokens }) => tokens > 5000)).toHaveLength(1);
    },
  );

  it("loses nothing when the server's window is a small part of MODEL_CONTEXT", async () => {
    const agent = await startAgent({ provider: "custom", env: { MODEL_CONTEXT: "64000" } });
    agent.replies(["Noted."]);
    await fill(agent, 19);
    agent.model.options.window = 4000;
    agent.replies([recall]);
    expect(await agent.say("what do we know?")).toBe(findings(19).join(" "));
  });

  it("drops a summary that a clear overtook, and gives the model a message that came during one", async () => {
    const agent = await startAgent();
    for (const [line, known] of [
      ["/clear", []],
      ["FINDING-8", findings(8)],
    ] as const) {
      const held = gate();
      agent.replies(["Noted."], ({ latest }) => held.opened.then(() => ({ text: findingsIn(latest).join(" ") })));
      await fill(agent, 6);
      const answer = agent.say(`FINDING-7 ${prose(7000)}`);
      await eventually("the summary call", () => isSummary(agent.model.turns.at(-1) as Turn));
      await agent.interject(line);
      held.open();
      await answer;
      agent.replies([({ all }) => ({ text: ["Known:", ...findingsIn(all)].join(" ") })]);
      expect(await agent.say("what do we know?")).toBe(["Known:", ...known].join(" "));
    }
  });

  it("gives up after a second overflow, and answers the next question", async () => {
    const agent = await startAgent();
    const tooLong = { status: 400, error: "the input length exceeds the context length" };
    agent.replies(["Noted.", tooLong, tooLong, "Better."]);
    await fill(agent, 1);
    expect(await agent.say("and now?")).toMatch(/^Failed: .*MODEL_CONTEXT/);
    expect(await agent.say("again")).toBe("Better.");
  });

  it("carries on after a call whose arguments alone fill the window", async () => {
    const agent = await startAgent();
    agent.replies([
      lookUp(prose(30_000), "I shall put the whole of the text into this one call, to be sure."),
      "Done.",
    ]);
    agent.pages[prose(30_000)] = "Nothing.";
    expect(await agent.say("go")).toBe("Done.");
  });
});

describe("the prefix cache", () => {
  it.each([true, false])("gets requests that only extend the one before (tools: %s)", async (tools) => {
    const agent = await startAgent({ model: { tools }, env: { MAX_STEPS: "3" } });
    const look = (page: string) => (tools ? lookUp(page, "Hm.") : `Thought: Hm.\nAction: look_up[${page}]`);
    agent.pages.long = prose(20_000);
    agent.replies([look("long"), "", look("b"), "First.", look("c"), look("d"), look("e"), "Second.", "Third."]);
    await agent.say("one");
    await agent.say("two");
    await agent.restart();
    expect(await agent.say("three")).toBe("Third.");

    const bodies = agent.model.turns.map(({ body }) => body);
    expect(bodies).toHaveLength(9);
    // The first result is cut short, which brings read_more on offer. Nothing changes after that.
    bodies.shift();
    for (const [index, { messages, tools }] of bodies.slice(0, -1).entries()) {
      expect(bodies[index + 1].messages.slice(0, messages.length)).toEqual(messages);
      expect(bodies[index + 1].tools).toEqual(tools);
    }
  });
});

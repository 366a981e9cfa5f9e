import { describe, expect, it, onTestFinished, vi } from "vitest";
import { prose, startAgent } from "../../scenarios/in-process.ts";
import { asked, gate, never } from "../../scenarios/script.ts";
import { article, dated, startSite } from "../../scenarios/site.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import type { Reply } from "../../stand-ins/model.ts";

const call = (tool: string, args: object = {}): Reply => ({ calls: [[tool, args]] });
const find = (claim: string, quote: string, more = {}) => call("record_finding", { claim, source: 1, quote, ...more });

async function researching(env: Record<string, string> = {}) {
  const site = await startSite({
    "/": article(
      "Rance",
      "The barrage opened in 1966. It makes 240 MW at its peak. It has 24 turbines. Its dam is 750 m long.",
    ),
  });
  const agent = await startAgent({ env: { ...site.env, RESEARCH_STYLE: "free", ...env } });
  const posted = (kind: string) =>
    agent.posts.filter(({ view }) => (view.name ?? view.kind) === kind).map(({ text }) => text);
  return { ...agent, site, posted, read: call("read_page", { url: site.url }) };
}

describe("record_finding", () => {
  it("takes only a quote that is in its source, merges repeats, and puts to a vote only what the answer rests on", async () => {
    const agent = await researching();
    agent.replies([
      agent.read,
      find("It opened in 1967.", "The barrage opened in 1967"),
      find("It opened in 1966.", "opened in 1966", { source: 5 }),
      find("It opened in 1966.", "the barrage OPENED in 1966", { source: agent.site.url }),
      find("The barrage opened in 1966.", "opened in 1966"),
      {
        calls: ["240 MW at its peak", "has 24 turbines", "is 750 m long"].map((quote) => [
          "record_finding",
          { claim: `Note: ${quote}`, source: 1, quote },
        ]),
      },
      call("stop"),
      "It opened in 1966 [1].",
    ]);
    await agent.say("/research the barrage");
    expect(agent.model.turns.at(-1)?.results.slice(-8, -1)).toEqual([
      'Error from record_finding: that quote is not in [1]. Copy its words exactly. The nearest is: "The barrage opened in 1966."',
      "Error from record_finding: there is no source 5. They go from 1 to 1.",
      "Recorded as finding #1.",
      "That is already finding #1.",
      ...[2, 3, 4].map((number) => `Recorded as finding #${number}.`),
    ]);
    expect(agent.posted("finding")).toEqual([expect.stringContaining("**Finding #1** It opened in 1966.")]);
    expect(await agent.say("/brief")).toContain("**#4** Note: is 750 m long [1]");
  });
});

describe("a research run", () => {
  it("gets one chance to repair its report, and what still fails is marked", async () => {
    const agent = await researching();
    agent.replies([agent.read, call("stop"), 'It "closed in 1966" [1].', 'It "shut in 1966" [1].', "A third try."]);
    expect(await agent.say("/research the barrage")).toContain('It "shut in 1966" (⚠️ quote not found) [1].');
    expect(agent.model.turns.at(-1)?.latest).toContain('"closed in 1966" does not occur in [1]');
    expect(agent.posted("answer")).toHaveLength(1);
  });

  it("makes a model that only talks call a tool, and asks for the facts that it read and did not record", async () => {
    const agent = await researching({ RESEARCH_CYCLES: "1" });
    const action = JSON.stringify({ action: { name: "read_page", arguments: { url: agent.site.url } } });
    const facts = ["opened in 1966", "opened in 1977"].map((quote) => ({ source: 1, quote, claim: `It ${quote}.` }));
    agent.replies(["I will read about it.", "I really will.", action, "It is old.", JSON.stringify({ facts })]);
    await agent.say("/research the barrage");
    expect(agent.model.turns[1]?.latest).toContain("call web_search now");
    expect(JSON.stringify(agent.model.turns[2]?.schema)).toMatch(/read_page(?!.*"finish")/);
    expect(agent.posted("finding")).toEqual([expect.stringContaining("It opened in 1966.")]);
  });

  it("shows a thought once, however often the model repeats it", async () => {
    const agent = await researching({ RESEARCH_CYCLES: "2" });
    agent.replies([{ ...agent.read, text: "I will read it." }, "I will read it.", '{"facts": []}', "I will read it."]);
    await agent.say("/research the barrage");
    const cycles = agent.posted("steps");
    expect(cycles.findLast((text) => text.includes("Cycle 1"))?.match(/I will read it/g)).toHaveLength(1);
    expect(cycles.filter((text) => text.includes("Cycle 2"))).toEqual([]);
  });

  it("requires a call on every turn when it is nonstop, within its budget of calls", async () => {
    const agent = await startAgent({ provider: "custom", env: { RESEARCH_TOOL_CALLS: "12" } });
    let page = 0;
    agent.replies([() => call("look_up", { page: `${++page}` })]);
    expect(await agent.say("/research nonstop: tides")).toContain("budget of 12 tool calls");
    expect(new Set(agent.model.turns.map(({ body }) => body.tool_choice))).toEqual(new Set(["required"]));
    expect(page).toBeLessThanOrEqual(12);
  });

  it("goes on with an assumption when nobody replies", async () => {
    const agent = await researching({ QUESTION_MINUTES: "0.01" });
    agent.replies([
      agent.read,
      find("It opened in 1966.", "opened in 1966"),
      call("send_message", { text: "Which coast?", wait: true }),
      call("stop"),
      "Done.",
    ]);
    await agent.say("/research the barrage");
    expect(agent.model.turns[3]?.latest).toContain("Nobody replied in time");
    expect(await agent.say("/brief")).toContain("## Open questions\n- Which coast?");
  });

  it("can be stopped, asked about, and resumed after a restart", async () => {
    const agent = await researching({ MODEL_CONCURRENCY: "2" });
    agent.replies([agent.read, never, "It opened in 1966 [1].", "Fine, thanks.", call("stop"), "Done."]);
    const running = agent.say("/research the barrage");
    await asked(agent.model, "240 MW");
    const history = await agent.interject("/history");
    expect(await agent.interject("/query when did it open?")).toContain("1966 [1].\n\n**Sources**");
    expect(await agent.interject("/history")).toBe(history);
    await agent.interject("stop");
    await running;
    expect(await agent.say("how are you?")).toBe("Fine, thanks.");
    await agent.restart();
    expect(await agent.say("/status")).toMatch(/Budget left:\*\* 9 cycles, 9\d tool calls/);
    expect(await agent.say("resume")).toBe("Done.");
    expect(await agent.say("resume")).toBe("There is nothing to resume here.");
  });

  it("takes a reply to its question even when a summary comes next", async () => {
    const agent = await researching();
    agent.replies([call("send_message", { text: "Which coast?", wait: true }), call("stop"), "Done."]);
    const running = agent.say("/research the barrage");
    await eventually("the question", () => agent.posted("message").length);
    await agent.interject(`The west. ${prose(30_000)}`);
    expect(await running).toBe("Done.");
    expect(agent.notices()).toContain("too long for the model");
  });

  it("gives its report once when someone writes during it, and then answers them", async () => {
    const agent = await researching();
    const held = gate();
    agent.replies([call("stop"), () => held.opened.then(() => ({ text: "The report." })), "You are welcome."]);
    const running = agent.say("/research the barrage");
    await asked(agent.model, "<final>");
    await agent.interject("thanks");
    held.open();
    await running;
    expect(agent.posted("answer")).toEqual(["The report.", "You are welcome."]);
  });

  it("answers a question that comes during its report, although the repair has seen it", async () => {
    const agent = await researching();
    const held = gate();
    const flawed = () => held.opened.then(() => ({ text: 'It "closed in 1966" [1].' }));
    agent.replies([agent.read, call("stop"), flawed, "The report.", "It has 24."]);
    const running = agent.say("/research the barrage");
    await asked(agent.model, "<final>");
    await agent.interject("how many turbines?");
    held.open();
    await running;
    expect(agent.posted("answer")).toEqual(["The report.", "It has 24."]);
    expect(agent.model.turns.at(-1)?.latest).toContain("how many turbines?");
  });

  it("posts an answer to a teammate that comes with a call, but not a mere announcement", async () => {
    const agent = await researching();
    const held = gate();
    const first = () => held.opened.then(() => call("look_up", { page: "tides" }));
    const checking = { ...agent.read, text: "Let me check that." };
    agent.replies([first, checking, { ...call("stop"), text: "It has 24." }, "Done."]);
    const running = agent.say("/research the barrage");
    await asked(agent.model, "Research cycle 1");
    await agent.interject("how many turbines?");
    held.open();
    await running;
    expect(agent.posted("answer")).toEqual(["It has 24.", "Done."]);
  });

  it("ends its report with conflicts and disputes, and drops a superseded finding from the brief", async () => {
    const agent = await researching();
    const held = gate();
    agent.site.pages["/new"] = dated("2025-03-01", article("Refit", "It makes 260 MW now. It has 20 turbines now."));
    const fromRefit = (claim, quote, more) => find(claim, quote, { source: 2, ...more });
    agent.replies([
      agent.read,
      find("It makes 240 MW.", "makes 240 MW"),
      find("It has 24 turbines.", "has 24 turbines"),
      call("read_page", { url: `${agent.site.url}/new` }),
      fromRefit("It makes 260 MW.", "makes 260 MW", { contradicts: 1 }),
      fromRefit("It has 20 turbines.", "has 20 turbines", { supersedes: 2 }),
      () => held.opened.then(() => call("stop")),
      "Done.",
    ]);
    const running = agent.say("/research the barrage");
    await asked(agent.model, "finding #4");
    await agent.interject("/dispute 1 that was before the refit");
    held.open();
    const report = await running;
    expect(report).toContain("  - It makes 260 MW. [2] (#3, 2025-03-01)\n  - It makes 240 MW. [1] (#1, undated)");
    expect(report).toContain("**Disputes**\n- Ana disputes finding #1: that was before the refit");
    expect(await agent.say("/brief")).toMatch(/^(?![\s\S]*24 turbines)[\s\S]*20 turbines/);
  });

  it("asks the model about a claim that code cannot decide, and marks it if the repair keeps it", async () => {
    const agent = await researching();
    const claim = "The barrage opened its turbines to visitors at the dam [1].";
    agent.replies([agent.read, call("stop"), claim, '{"supported": false}', claim]);
    expect(await agent.say("/research the barrage")).toContain("not found in the source");
    expect(agent.model.turns[3]?.all).toMatch(/Source:[\s\S]*Claim: The barrage opened its turbines/);
    expect(agent.model.turns[3]?.messages).toHaveLength(1);
  });

  it("never sends two of the model's turns in a row", async () => {
    const agent = await researching();
    await agent.say("/research the barrage");
    expect(
      agent.model.turns
        .at(-1)
        ?.messages.map(({ role }) => role)
        .join(),
    ).not.toContain("assistant,assistant");
  });

  it("waits for a run that is under way, and is hidden from it", async () => {
    const agent = await researching();
    const held = gate();
    agent.replies([() => held.opened.then(() => call("think", { thought: "Hm." })), "Four.", call("stop"), "Done."]);
    const running = agent.say("two and two?");
    await asked(agent.model, "two and two?");
    await agent.interject("/research the barrage");
    held.open();
    await running;
    expect(agent.posted("answer")).toEqual(["Four.", "Done."]);
    expect(agent.model.turns[1]?.all).not.toContain("barrage");
  });
});

describe("a watch", () => {
  it("reruns once for all the times it missed, and posts only what is new", async () => {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const agent = await researching();
    const reruns = () => agent.model.turns.filter(({ latest }) => latest.includes("Research cycle 1")).length;
    async function daysPass(days: number) {
      const before = reruns();
      vi.setSystemTime(Date.now() + days * 86_400_000);
      await eventually(
        "the rerun to end",
        async () => reruns() > before && (await agent.interject("/status")).includes("idle"),
      );
      await agent.say("/sources");
      expect(reruns()).toBe(before + 1);
    }

    agent.replies([agent.read, find("It makes 240 MW.", "makes 240 MW"), call("stop"), "It makes 240 MW [1]."]);
    await agent.say("/watch daily 09:00 Europe/Paris the barrage");
    const before = agent.posts.length;

    agent.replies([agent.read, find("It makes 240 MW.", "makes 240 MW"), "No change."]);
    await daysPass(5);
    expect(agent.posts.slice(before).filter(({ view }) => view.name !== "summary")).toEqual([]);

    agent.site.pages["/"] = article("Rance", "Since its refit it makes 260 MW.");
    agent.replies([
      agent.read,
      find("It makes 260 MW.", "makes 260 MW", { contradicts: 1 }),
      call("stop"),
      "Now 260 MW [1].",
    ]);
    await daysPass(1);
    expect(agent.posted("finding").at(-1)).toContain("(contradicts #1) It makes 260 MW.");
    expect(agent.posted("answer").at(-1)).toContain("Now 260 MW");
    expect(agent.model.turns.findLast(({ latest }) => latest.includes("<final>"))?.latest).not.toContain("240");

    expect(await agent.say("/watch list", "other")).toContain("1. the barrage (watch for Ana), every day at 09:00");
    expect(await agent.say("/watch cancel 1", "other")).toContain("Cancelled");
    expect(await agent.say("/watch list")).toContain("Nothing is watched in this channel");
    expect(await agent.say("/watch sometimes tides")).toContain("Give a schedule");
  });
});

describe("budgets", () => {
  it("pause any run at its tokens, until it is extended", async () => {
    const agent = await startAgent({ env: { RUN_TOKENS: "100" } });
    agent.replies([call("think", { thought: "Hm." }), "Four."]);
    expect(await agent.say("two and two?")).toContain("budget of 100 tokens");
    expect(await agent.say("resume")).toBe("Four.");
  });

  it.each([
    ["USER_DAILY_TOKENS", "person"],
    ["CHANNEL_DAILY_TOKENS", "channel"],
  ])("hold %s across threads and restarts, and say when they return", async (setting, whose) => {
    const agent = await startAgent({ env: { [setting]: "100" } });
    expect(await agent.say("hello")).toBe("Hello.");
    await agent.restart();
    for (const line of ["hello again", "/query hello?"]) {
      expect(await agent.say(line, "other")).toContain(`100 tokens for one ${whose} is spent. It returns at 00:00 UTC`);
    }
    expect(agent.model.turns).toHaveLength(1);
  });

  it("stop a run at its price on a hosted model", async () => {
    const agent = await startAgent({ provider: "anthropic", env: { RUN_DOLLARS: "0.0001" } });
    agent.replies([call("think", { thought: "Hm." })]);
    expect(await agent.say("hello")).toContain("budget of $0.0001");
  });
});

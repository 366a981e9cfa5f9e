import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startAgent } from "../../scenarios/in-process.ts";
import { asked, gate, never } from "../../scenarios/script.ts";
import { article, dated, startSite, unlisted } from "../../scenarios/site.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import type { Turn } from "../../stand-ins/model.ts";

const QUESTION = "Which river flows past the town where the Orlan barrage was designed?";
const BARRAGE = article("Orlan barrage", "The Orlan barrage was designed in Upper Tessel. It has a visitor centre.");
const TOWN = article("Upper Tessel", "Upper Tessel is a market place on the Wend. Its fair is held in June.");
const json = (value: object) => ({ text: JSON.stringify(value) });
const kindOf = ({ schema, all }: Turn) =>
  all.includes("or unknown") && !all.includes("still missing") ? "read" : Object.keys(schema?.properties ?? {}).join();

/** The model gives the first of `answers` whose pattern is in what it was shown. */
async function guided(pages: Record<string, string>, answers: [RegExp, string][], env = {}) {
  const site = await startSite(pages);
  const agent = await startAgent({ provider: "custom", env: { ...site.searchable, ...env } });
  const scripts = {
    read: ({ all }: Turn) => json({ answer: answers.find(([pattern]) => pattern.test(all))?.[1] ?? "unknown" }),
    search: () => json({ search: "" }),
    "": () => ({ text: "Noted." }),
  };
  agent.model.script = (turn) => scripts[kindOf(turn)](turn);
  const posted = (name: string) =>
    agent.posts.filter(({ view }) => (view.name ?? view.kind) === name).map(({ text }) => text);
  return { ...agent, site, scripts, posted };
}
const ON_THE_WEND: [RegExp, string][] = [[/on the Wend/, "The Wend flows past Upper Tessel."]];

describe("guided research on one question", () => {
  it("searches for a name in the best sentences, answers in one call, and copies and cites the evidence", async () => {
    const agent = await guided({ "/barrage": BARRAGE, "/town": TOWN }, ON_THE_WEND);
    const report = await agent.say(`/research ${QUESTION}`);
    expect(report).toContain(
      "The Wend flows past Upper Tessel. [1][2]\n\n**Evidence**\n- “The Orlan barrage was designed in Upper Tessel.” [1]\n- “Upper Tessel is a market place on the Wend.” [2]",
    );
    expect(report).toContain(`${agent.site.url}/town`);
    expect(agent.site.queries).toEqual([QUESTION, expect.stringMatching(/^Upper Tessel/)]);
    expect(agent.model.turns.map(({ tools }) => tools)).toEqual([[]]);
    expect(agent.posted("answer")).toHaveLength(1);
  });

  it("uses a file from another thread, says that the team knew it, and sends none of its names to the web", async () => {
    const agent = await guided({}, ON_THE_WEND);
    writeFileSync(
      join(agent.folder, "survey.txt"),
      "The Orlan barrage was designed in Upper Tessel, a town on the Wend river.",
    );
    await agent.say(`/attach ${join(agent.folder, "survey.txt")}`, "earlier");
    await agent.say("keep this", "earlier");
    expect(await agent.say(`/research ${QUESTION}`)).toMatch(
      /^The Wend flows.*What the team already knew.*survey.txt \(file shared by Ana/s,
    );
    expect(agent.site.queries).toEqual([QUESTION]);
  });

  it.each([
    ["Parking is not available at the Orlan barrage.", true],
    ["The sources do not provide this for the Orlan barrage.", false],
    ["That is not available.", false],
  ])("tells an answer in the negative from none: %s", async (answer, taken) => {
    const page = article("Orlan barrage", "Parking is not available at the Orlan barrage. It has a visitor centre.");
    const agent = await guided({ "/barrage": page }, [[/./, answer]]);
    expect((await agent.say("/research Can you park at the Orlan barrage?")).startsWith(answer)).toBe(taken);
  });

  it("follows a link in place of a search", async () => {
    const linked = BARRAGE.replace("Upper Tessel", '<a href="/town">Upper Tessel</a>');
    const agent = await guided({ "/barrage": linked, "/town": unlisted(TOWN) }, ON_THE_WEND);
    expect(await agent.say(`/research ${QUESTION}`)).toMatch(/^The Wend(?!.*⚠️)/s);
    expect(agent.site.queries).toEqual([QUESTION]);
  });

  it("answers in a word, and keeps the question with that word in the finding", async () => {
    const agent = await guided({ "/barrage": BARRAGE, "/town": TOWN }, [[/on the Wend/, "Wend"]]);
    expect(await agent.say(`/research ${QUESTION}`)).toMatch(/^Wend \[/);
    expect((await agent.send("/brief")).text).toContain(`${QUESTION} Wend`);
  });

  it("searches for what the model says is missing", async () => {
    const pages = { "/barrage": BARRAGE, "/waters": article("Waters", "Local streams include only the Wend.") };
    const agent = await guided(pages, [[/only the Wend/, "It is the Wend."]]);
    agent.scripts.search = () => json({ search: "local streams" });
    expect(await agent.say(`/research ${QUESTION}`)).toMatch(/^It is the Wend\./);
    expect(agent.site.queries).toContain("local streams");
    // Each later call starts with the first one's sources, which a local model then need not read again.
    const [first, ...later] = agent.model.turns.map(({ all }) => all);
    const start = first.slice(0, first.lastIndexOf("Question:"));
    expect(later.map((all) => all.startsWith(start))).toEqual([true, true]);
  });

  it.each([
    ["that is not in the evidence", "The Danube flows past it."],
    ["that is no answer", "The sources do not mention a river."],
  ])("reports no answer %s, and says what it tried", async (_, answer) => {
    const agent = await guided({ "/barrage": BARRAGE }, [[/./, answer]]);
    agent.scripts.search = () => json({ search: "Orlan river" });
    const report = await agent.say(`/research ${QUESTION}`);
    expect(report).toMatch(/^I found no evidence.*What I tried.*Searched for: Orlan river/s);
    expect(report).not.toContain("Danube");
    expect(agent.model.turns.map(kindOf)).toEqual(["read", "search"]);
  });

  it("says why when search is down, without calling the model", async () => {
    const agent = await startAgent();
    expect(await agent.say(`/research ${QUESTION}`)).toMatch(/^I found no evidence.*SEARXNG/s);
    expect(agent.model.turns).toEqual([]);
  });

  it("goes on after a restart without searching again, and a follow-up sees the report but not the cycles", async () => {
    const agent = await guided({ "/barrage": BARRAGE, "/town": TOWN }, ON_THE_WEND);
    const { script } = agent.model;
    agent.model.script = never;
    await agent.interject(`/research ${QUESTION}`);
    await asked(agent.model, "on the Wend");
    agent.model.script = script;
    await agent.restart();
    await eventually("the report", () => agent.posted("answer").length);
    expect(agent.site.queries).toHaveLength(2);
    await agent.say("and how long is it?");
    expect(agent.model.turns.at(-1)?.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    expect(agent.model.turns.at(-1)?.all).toContain("The Wend flows past");
  });

  it("takes the team's notes as evidence, and leaves its answer in memory", async () => {
    const agent = await guided({ "/barrage": BARRAGE }, ON_THE_WEND);
    const { script } = agent.model;
    agent.replies([
      { calls: [["memory_write", { key: "Orlan town", value: "Upper Tessel lies on the Wend." }]] },
      "Saved.",
    ]);
    await agent.say("remember that", "other");
    agent.model.script = script;
    expect(await agent.say(`/research ${QUESTION}`)).toContain("`note: Orlan town`");
    expect(await agent.say("/memory", "other")).toMatch(/Research: Which river.*The Wend flows past/);
  });

  it("sends nothing from a note to the search engine", async () => {
    const agent = await guided({ "/barrage": BARRAGE }, []);
    const { script } = agent.model;
    const value = "The Orlan barrage was designed by Secret Client, in a town by a river.";
    agent.replies([{ calls: [["memory_write", { key: "design", value }]] }, "Saved."]);
    await agent.say("remember that", "other");
    agent.model.script = script;
    await agent.say(`/research ${QUESTION}`);
    const [read, missing] = agent.model.turns.slice(-2);
    expect(read.all).toContain("Secret Client");
    expect(missing.all + agent.site.queries).not.toContain("Secret");
  });

  it("sees no conflict in another thing's figure, and cites both things where the answer compares them", async () => {
    const page = (name, power) => article(name, `The ${name} tidal barrage makes ${power} MW.`);
    const pages = { "/a": page("Orlan", 240), "/b": page("Tessel", 90) };
    const question = "/research Which tidal barrage is the largest?";
    const one = await guided(pages, [[/./, "It is Orlan, with 240 MW."]]);
    expect(await one.say(question)).toMatch(/^It is Orlan, with 240 MW\. \[\d\]\n(?!.*Conflicts)/s);
    const both = await guided(pages, [[/./, "It is Orlan, with 240 MW against 90 MW."]]);
    expect(await both.say(question)).toMatch(/^It is Orlan, with 240 MW against 90 MW\. \[\d\]\[\d\]\n/);
  });

  it("gives both sides of a conflict, with their dates", async () => {
    const page = (date, power) => dated(date, article(`Orlan in ${date}`, `The capacity of Orlan is ${power} MW.`));
    const pages = { "/old": page("2001-05-01", 240), "/new": page("2024-02-03", 260) };
    const agent = await guided(pages, [[/./, "Its capacity is 260 MW."]]);
    expect(await agent.say("/research What is the capacity of Orlan?")).toMatch(
      /\*\*Conflicts\*\*.*240 MW\. \[1\] \(#2, 2001-05-01\).*260 MW\. \[2\] \(#1, 2024-02-03\)/s,
    );
  });
});

describe("guided research on a broad goal", () => {
  const DAMS = {
    "/orlan": article("Orlan", "Orlan has a capacity of 240 MW. Its dam has a length of 750 metres."),
    "/tessel": article("Tessel", "Tessel has a capacity of 90 MW. Nobody has measured it."),
    "/refit": unlisted(article("Orlan refit", "Since the refit, Orlan runs at 260 MW.")),
  };
  const CELLS: [RegExp, string][] = [
    [/capacity of Orlan[\s\S]*260 MW/, "260 MW"],
    [/capacity of Orlan/, "240 MW"],
    [/capacity of Tessel/, "90 MW"],
    [/length of Orlan/, "750 metres"],
  ];
  async function comparing(env = {}) {
    const agent = await guided({ ...DAMS }, CELLS, env);
    agent.scripts["things,aspects"] = ({ all }) =>
      json({
        things: ["Orlan", "Tessel", "Atlantis"],
        aspects: all.includes("teammate adds") ? ["capacity", "length"] : ["capacity"],
      });
    agent.scripts.answer = () => json({ answer: "Orlan has more capacity than Tessel. Atlantis has 999 MW." });
    return agent;
  }

  it("shows its questions, takes a steer and a dispute, and reports a table", async () => {
    const agent = await comparing();
    const held = gate();
    const read = agent.scripts.read;
    agent.scripts.read = async (turn) => (/of Tessel/.test(turn.all) && (await held.opened)) || read(turn);
    const running = agent.say("/research compare Orlan and Tessel");
    await asked(agent.model, "capacity of Tessel");
    agent.site.pages["/refit"] = agent.site.pages["/refit"].replace("noindex", "all");
    await agent.interject("/dispute 1 that was before the refit");
    await agent.interject("also add the length");
    held.open();

    const report = await running;
    expect(report).toMatch(/^Orlan has more capacity than Tessel\. (\[\d\])+\n\n\|/);
    expect(report).toMatch(
      /\| Orlan \| 260 MW \[\d\] \| 750 metres \[1\] \|\n\| Tessel \| 90 MW \[2\] \| not found \|/,
    );
    expect(report).toContain("Ana disputes finding #1: that was before the refit (now replaced by #3)");
    expect(report).toContain("**Still open**\n- Tessel: length");
    expect(report).not.toMatch(/Atlantis|⚠️/);
    expect(agent.posted("agenda").at(-1)).toContain("Orlan: ✅ capacity  ✅ length\nTessel: ✅ capacity  ❔ length");
    expect([agent.posted("message"), agent.posted("answer").length]).toEqual([["💬 Added: length"], 1]);
    expect(agent.posted("steps").join()).not.toContain("memory");
    const brief = await agent.send("/brief");
    expect(brief.text + brief.file).not.toContain("240 MW");
  });

  it("answers a teammate's question from its findings, and leaves its questions as they are", async () => {
    const agent = await comparing();
    const held = gate();
    const read = agent.scripts.read;
    agent.scripts.read = async (turn) => (/of Tessel/.test(turn.all) && (await held.opened)) || read(turn);
    const running = agent.say("/research compare Orlan and Tessel");
    await asked(agent.model, "capacity of Tessel");
    await agent.interject("how is it going?");
    held.open();
    await running;
    expect(agent.posted("answer")).toEqual(["Noted.", expect.stringContaining("| Tessel | 90 MW")]);
    expect(agent.model.turns.find(({ schema }) => !schema)?.latest).toMatch(/how is it going.*240 MW/s);
    expect(agent.model.turns.filter((turn) => kindOf(turn) === "things,aspects")).toHaveLength(1);
  });

  it("pauses at its budget, and goes on when resumed", async () => {
    const agent = await comparing({ RESEARCH_CYCLES: "1" });
    expect(await agent.say("/research compare Orlan and Tessel")).toContain("budget of 1 cycles");
    expect(await agent.say("resume")).toContain("| Tessel | 90 MW");
  });

  it("splits a topic into questions, and answers each", async () => {
    const agent = await guided({ ...DAMS }, [
      [/How long/, "Its dam has a length of 750 metres."],
      [/./, "Orlan has a capacity of 240 MW."],
    ]);
    agent.scripts.questions = () =>
      json({ questions: ["What is the capacity of Orlan?", "How long is the dam of Orlan?"] });
    agent.scripts.answer = () => json({ answer: "Orlan makes 240 MW behind a dam of 750 metres." });
    expect(await agent.say("/research the Orlan barrage")).toMatch(
      /^Orlan makes 240 MW.*\[1\]\n\n\*\*Evidence.*240 MW.*750 metres/s,
    );
    expect(agent.posted("agenda").at(-1)).toContain("✅ How long is the dam of Orlan?");
  });
});

describe("a guided watch", () => {
  it("calls no model and posts nothing until a page changes", async () => {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const page = (power) => article("Orlan", `The capacity of Orlan is ${power} MW.`);
    const agent = await guided({ "/": page(240) }, [
      [/260/, "It is 260 MW."],
      [/240/, "It is 240 MW."],
    ]);
    async function aDayPasses() {
      const before = agent.site.visits.length;
      vi.setSystemTime(Date.now() + 86_400_000);
      await eventually(
        "the rerun to end",
        async () => agent.site.visits.length > before && (await agent.interject("/status")).includes("idle"),
      );
      await agent.say("/sources");
    }
    await agent.say("/watch daily 09:00 What is the capacity of Orlan?");
    const before = agent.posts.length;
    await aDayPasses();
    expect([agent.posts.length, agent.model.turns.length]).toEqual([before, 1]);

    agent.site.pages["/"] = page(260);
    await aDayPasses();
    expect(agent.posted("answer").at(-1)).toContain(
      "**New since the last run**\n- What is the capacity of Orlan? It is 260 MW. [1]",
    );
    expect(await agent.say("/brief")).not.toContain("240");
  });
});

describe("RESEARCH_STYLE", () => {
  it.each([
    ["ollama", "auto", "", true],
    ["custom", "auto", "", true],
    ["anthropic", "auto", "", false],
    ["anthropic", "guided", "", true],
    ["openai", "free", "research guided", true],
    ["ollama", "auto", "research free", false],
    ["ollama", "guided", "tools calculate research", false],
  ])("on %s as %s, with the thread's config '%s', is guided: %s", async (provider, style, config, isGuided) => {
    const site = await startSite({ "/barrage": BARRAGE });
    const agent = await startAgent({ provider, env: { ...site.searchable, RESEARCH_STYLE: style } });
    agent.model.script = ({ schema }) => (schema ? json({}) : { calls: [["stop", {}]], text: "Done." });
    if (config) await agent.say(`/config ${config}`);
    await agent.say(`/research ${QUESTION}`);
    expect(site.queries.length > 0).toBe(isGuided);
  });
});

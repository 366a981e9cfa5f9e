import { describe, expect, it, onTestFinished, vi } from "vitest";
import { prose, startAgent } from "../../scenarios/in-process.ts";
import { never, search } from "../../scenarios/script.ts";
import { article, dated, startSite } from "../../scenarios/site.ts";

const QUESTION = "When was the Orlan barrage opened?";

async function asking(provider = "ollama") {
  const filler = Array.from({ length: 60 }, (_, at) => `Paragraph ${at} says that ${prose(200)}`);
  const page = article("Orlan", ...filler, "The barrage was opened in 1988.", ...filler);
  const site = await startSite({ "/": dated("2020-01-02", page) });
  return { ...(await startAgent({ provider, env: site.searchable })), site };
}

describe("a search", () => {
  it("brings the best passages of a long page, with its date, and they can be quoted", async () => {
    const agent = await asking();
    agent.replies([search("Orlan barrage"), 'It "was opened in 1988" [1].']);
    expect(await agent.say(QUESTION)).not.toContain("⚠️");
    const [result] = agent.model.turns[1].results;
    expect(result).toMatch(/^\[1\] Orlan \(2020-01-02\).*opened in 1988/s);
    expect(result.length).toBeLessThan(3000);
  });

  it.each([
    ["ollama", true],
    ["anthropic", false],
  ])("on %s follows the names in its best passages: %s", async (provider, follows) => {
    const agent = await asking(provider);
    agent.site.pages["/"] = article("Orlan", "The Orlan barrage was designed by Wend Works.");
    agent.site.pages["/firm"] = article("Wend Works", "Wend Works dates from 1921.");
    agent.replies([search("Orlan barrage"), "Done."]);
    await agent.say("How old is the designer of the Orlan barrage?");
    expect(agent.model.turns[1].results[0].includes("1921")).toBe(follows);
    expect(JSON.stringify(agent.posts).includes("Also searched: Wend Works")).toBe(follows);
  });

  it("is cited by code for a small model, only after the sentences that it bears out", async () => {
    const agent = await asking();
    agent.replies([search("Orlan barrage"), "The barrage was opened in 1988. I hope that this helps you."]);
    expect(await agent.say(QUESTION)).toMatch(
      /^The barrage was opened in 1988\. \[1\] I hope that this helps you\.\n\n\*\*Sources/,
    );
  });

  it("says when nothing matched", async () => {
    const agent = await asking();
    agent.replies([search("zzzz"), "Nothing."]);
    await agent.say("zzzz?");
    expect(agent.model.turns[1].results).toEqual(["No results. Try other words."]);
  });

  it("that is repeated leads to an answer from what is there", async () => {
    const agent = await asking();
    agent.replies([search("Orlan barrage"), search("the barrage, Orlan"), "In 1988."]);
    expect(await agent.say(QUESTION)).toBe("In 1988.");
    expect(agent.model.turns.map(({ tools }) => tools.length > 0)).toEqual([true, true, false]);
  });

  it("may name a source only when there are several", async () => {
    const agent = await startAgent();
    const parameters = () =>
      agent.model.turns.at(-1).body.tools.find((tool) => tool.function.name === "web_search").function.parameters;
    await agent.say("hello");
    expect(Object.keys(parameters().properties)).toEqual(["query"]);
    await agent.restart({ SEARCH_SOURCES: "web,arxiv" });
    await agent.say("hello");
    expect(parameters().properties.source.enum).toEqual(["web", "arxiv"]);
  });
});

describe("a reply that only stands for a call", () => {
  it.each([
    "I will search the web for that.",
    "Sure! Let me look that up. One moment.",
    "To find out, I will perform a web search.\n\nAfter searching, I found that it opened in 1700 [1].",
    "[web_search]\nOrlan barrage\n\nIt opened in 1700.",
    'I need more.\n\nWeb_search query: "Orlan barrage"\n\nThe results say 1700.',
    'I\'ll use a tool.\n\n<tools>\n{"name":"web_search","arguments":{"query":"Orlan barrage"}}\n</tools>\n\nIt opened in 1700.',
    'I will find out. {"name": "web_search", "arguments": {"query": "Orlan barrage"}} It opened in 1700.',
  ])("becomes that call: %s", async (text) => {
    const agent = await asking();
    agent.replies([text, "In 1988."]);
    expect(await agent.say(QUESTION)).toBe("In 1988.");
    expect(agent.site.queries).toHaveLength(1);
    expect(agent.model.turns[1].all).not.toContain("1700");
  });

  it("is cut off once it runs on into results that it has made up", async () => {
    const agent = await asking();
    async function* chunks() {
      yield* ["I will search the web.\n\n", `Results: ${prose(200)}`];
      await never();
    }
    agent.replies([{ chunks: chunks() }, "In 1988."]);
    expect(await agent.say(QUESTION)).toBe("In 1988.");
  });

  it("takes the place of a long guess before that is finished", async () => {
    const agent = await asking();
    async function* chunks() {
      yield* ["It is Wend Works. ", prose(800)];
      await never();
    }
    agent.replies([{ chunks: chunks() }, "I found no firm."]);
    expect(await agent.say("Which firm designed the turbines of the Orlan barrage?")).toBe("I found no firm.");
  });

  it.each([
    ["ollama", "Which firm designed the turbines of the Orlan barrage?", 1],
    ["anthropic", "Which firm designed the turbines of the Orlan barrage?", 0],
    ["ollama", "Which name should I give my little sailing boat?", 0],
  ])("or for a guess, on %s at '%s', leads to %d searches", async (provider, question, searches) => {
    const agent = await asking(provider);
    agent.replies(["It is Wend Works."]);
    await agent.say(question);
    expect(agent.site.queries.filter((query) => query === question)).toHaveLength(searches);
  });

  it.each([
    ["Who runs the barrage?", 1],
    ["Where did I leave my keys?", 0],
  ])("or for a small model's 'I don't have access', at '%s', leads to %d searches", async (question, searches) => {
    const agent = await asking("ollama");
    agent.replies(["I'm sorry, but I don't have access to real-time data."]);
    await agent.say(question);
    expect(agent.site.queries.filter((query) => query === question)).toHaveLength(searches);
  });

  it("is asked for again under a schema when code cannot make the call", async () => {
    const agent = await asking();
    const action = JSON.stringify({ action: { name: "calculate", arguments: { expression: "6 * 7" } } });
    agent.replies(["Let me calculate that.", action, "42."]);
    expect(await agent.say("six sevens?")).toBe("42.");
    expect(agent.model.turns[2].results).toEqual(["42"]);
  });

  it.each([
    "It opened in 1988. Let me know if you would like me to search for more.",
    "If you tell me the city, I will search for it.",
    "You can search the register yourself. I will not guess.",
    "The web_search tool takes a query. For example:\n[web_search] tides",
  ])("is not this answer: %s", async (text) => {
    const agent = await asking();
    agent.replies([text]);
    expect(await agent.say(QUESTION)).toBe(text);
  });
});

describe("the prompt", () => {
  it("offers a small model a tool only when it can help", async () => {
    const agent = await startAgent();
    const offered = async (text: string) => {
      await agent.say(text, crypto.randomUUID());
      return agent.model.turns.at(-1).tools;
    };
    expect(await offered("hello")).toEqual(["calculate", "web_search", "look_up", "more_tools"]);
    expect(await offered("what does http://127.0.0.1/a say?")).toContain("read_page");
  });

  it("keeps who spoke and when out of a small model's messages, until time has passed", async () => {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const agent = await startAgent();
    await agent.say("one");
    await agent.say("two");
    vi.setSystemTime(Date.now() + 3_600_000);
    await agent.say("three");
    const { system, messages } = agent.model.turns.at(-1);
    expect(system).toMatch(/\[Ana, .* UTC\]/);
    const said = messages.filter(({ role }) => role === "user").map(({ text }) => text);
    expect(said).toEqual(["one", "two", expect.stringMatching(/^\[Ana, .*\]\nthree$/)]);
  });

  it("tells a hosted model where it is, what people can ask, and how to research", async () => {
    const agent = await startAgent({ provider: "anthropic" });
    await agent.say("hello");
    expect(agent.model.turns[0].system).toMatch(
      /terminal.*together in one step.*\/plan.*\/research.*primary and recent/s,
    );
    expect(agent.model.turns[0].system).not.toContain("briefly");
  });
});

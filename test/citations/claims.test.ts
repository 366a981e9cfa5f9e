import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { missingFrom } from "../../src/citations/claims/details.ts";
import { escapeMarkdown } from "../../src/markdown/text.ts";
import { threadWith } from "./thread.ts";

const MARK = " (⚠️ not found in the source)";
const PAGES = {
  Barrage: `The Orwen barrage opened on 26 November 1966, after work began in 1961. It was designed by Marta Keel for
the National Tidal Agency of France. The estuary has a spring range of fourteen metres.
The plant cost 1,234,000 euros and supplies 1,200 homes. Its wall is 750 metres long.
Dogs are not allowed on the wall. Fishing is permitted in summer. The water stays at 20 °C.`,
  Ferry:
    "The ferry carried 400 passengers in 2019 and 500 passengers in 2020. It is run by Halden Lines. Fares rose by a tenth.",
  Damm: "Der Damm wurde 1984 eröffnet und ist mit 2.350 Metern der längste im Land. Er hat vierzehn Tore.",
};
const { shown, reviewed } = threadWith(PAGES);

describe("a cited claim", () => {
  it.each([
    "The range is large [1].",
    "The spring range is 14 m [1].",
    "The tides there rise and fall by as much as 14 metres [1].",
    "The range is about 46 feet [1], and the wall is 0.75 km long [1].",
    "The water stays at 68 °F [1].",
    "The plant cost €1.2 million and supplies 1.200 homes [1].",
    "It supplies twelve hundred homes [1], or over 1,000 [1].",
    "It opened on Nov. 26th, 1966 [1], that is, 1966-11-26 [1] or 26/11/1966 [1].",
    "It opened in the 1960s [1], after five years of work [1].",
    "Keel's design was for the NTA, a French agency [1].",
    "It was designed by Dr. M. Keel. [1]",
    "The ferry carried 900 passengers in all [2], and passengers grew by 25% [2].",
    "Fares rose 10% [2].",
    "It supplies about 1250 homes [1].",
    "The barrage opened in 1966 and the ferry carried 400 passengers [1][2].",
    "The wall is 750 metres long [1], and Halden Lines runs the ferry [2].",
    "According to [1], the wall is 750 metres long, while [2] says the ferry carried 400 passengers.",
    "I reckon that Zembla has 77 of them. The wall is 750 metres long. [1]",
    "| Site | Verdict | Length |\n|---|---|---|\n| Orwen | Top 3 Pick | 750 m [1] |",
    "7. **Key Finding:** the wall is 750 metres long [1]",
    "The source does not say whether Siemens built it in 1999 [1].",
    "Dogs are banned from the wall [1]. Dogs aren't allowed on the wall [1].",
    "Fishing is not only permitted in summer [1].",
    "Die Anlage wurde am 26. November 1966 eröffnet und versorgt 1.200 Haushalte in Frankreich [1].",
    "Le barrage a été conçu pour l'Agence nationale des marées [1].",
    "Pato avattiin vuonna 1966 Ranskassa pitkän rakennustyön jälkeen [1].",
    "この堰は1966年に開業し、費用は123万ユーロでした[1]。",
    "The dam, Germany's longest at 2,350 metres, has 14 gates and opened in 1984 [3].",
  ])("is left alone: %s", async (answer) => {
    expect(await shown(answer)).toBe(answer);
  });

  it.each([
    "The barrage opened in 1967 [1]¶.",
    "The barrage opened on 12 November 1966 [1]¶.",
    "The barrage opened in March 1966. [1]¶ That is all.",
    "The spring range is 17 metres [1]¶.",
    "The spring range is nineteen metres [1]¶.",
    "The wall is 750 km long [1]¶.",
    "The plant cost 3.4 million euros [1]¶.",
    "It was designed by Jonas Brandt [1]¶.",
    "The Orwen barrage was designed by Jonas Brandt for the National Tidal Agency of France [1]¶.",
    "Dogs are allowed on the wall [1]¶.",
    "Fishing is not permitted in summer [1]¶.",
    "Bananas ripen quickly in warm kitchens [1]¶.",
    "The wall is 750 metres long [2]¶, and the ferry carried 400 passengers [2].",
    "The wall is 750 metres long [2]¶, and the ferry carried 400 passengers [1]¶.",
    "According to [1], the wall is 980 metres long¶.",
    "| Orwen | 980 m [1]¶ | 1966 [1] |",
    "| Orwen | 980 m | [1]¶ |",
    "- The ferry carried 730 passengers in 2020 [2](https://example.org/ferry)¶",
    "The dam was opened in 1991 [3]¶.",
  ])("is marked: %s", async (text) => {
    expect(await shown(text.replaceAll("¶", ""))).toBe(text.replaceAll("¶", MARK));
  });

  it("may use a number of the question or of a calculation, but not of any other tool", async () => {
    const calls = [
      { id: "a", name: "calculate" },
      { id: "b", name: "write_file" },
    ];
    const log = [
      { type: "reply", calls },
      { type: "result", callId: "a", text: "8631.77" },
      { type: "result", callId: "b", text: "lacks 5317" },
    ];
    const thread = threadWith(PAGES, { run: { task: "Is it enough for 4,870 homes?", log } });
    expect(await thread.shown("The plant supplies fewer homes than your 4,870 [1].")).not.toContain(MARK);
    expect(await thread.shown("The plant cost 8,632 euros a home [1].")).not.toContain(MARK);
    expect(await thread.shown("The plant supplies 5317 homes [1].")).toContain(MARK);
  });

  it("is found far into a long source", async () => {
    const thread = threadWith({ Log: `${"The tide came in and it went out. ".repeat(8000)}The gate jammed in 1987.` });
    expect(await thread.shown('The gate jammed in 1987 [1]: "went out. The gate jammed" [1].')).not.toContain("⚠️");
    expect(await thread.shown("The gate jammed in 1978 [1].")).toContain(MARK);
  });

  it("is a doubt when its number belongs to another passage, but not when it was calculated", async () => {
    const { doubts } = await reviewed("Its wall is 14 metres long [1]. The ferry had 900 passengers overall [2].");
    expect(doubts.map(({ claim }) => claim)).toEqual(["Its wall is 14 metres long"]);
  });

  it("is a doubt when it is neither verbatim nor foreign, and is marked once rejected", async () => {
    const answer =
      "Its wall is 750 metres long [1]. Fishing is popular in summer [1]. The estuary is huge and muddy [1]. Die Mauer ist sehr lang [1].";
    const { doubts } = await reviewed(answer);
    expect(doubts.map(({ claim }) => claim)).toEqual(["The estuary is huge and muddy", "Fishing is popular in summer"]);
    expect(doubts[1].passages).toContain("Fishing is permitted in summer.");
    const after = await reviewed(answer, [doubts[1].claim]);
    expect(after.text).toContain(`popular in summer [1]${MARK}.`);
    expect(after.doubts).toEqual([doubts[0]]);
  });
});

describe("a quotation", () => {
  const birds = threadWith({
    Birds: "A marked reduc-\ntion in well-\nknown pairs, which are not nesting, says Coast Birds: The Atlas.",
  });

  it.each(['"a marked reduction in well-known pairs" [1]', 'It is in "The Atlas of Coast Birds" [1].'])(
    "is found: %s",
    async (answer) => {
      expect(await birds.shown(answer)).toBe(answer);
    },
  );

  it.each(['"which are … nesting" [1]', 'It is in "The Atlas of Desert Snakes" [1].'])(
    "is not found: %s",
    async (answer) => {
      expect(await birds.shown(answer)).toContain("quote not found");
    },
  );

  it("is never marked when it is verbatim", async () => {
    const pieces = fc.constantFrom(
      ...`tide|Keel|not|1966|"so"|“big”|“|”|"|it's|...|.|[7]|[a]|*|_|\`x\`|<b>|&amp;|https://a.b/c|#|\\`.split("|"),
      "|",
    );
    const check = fc.asyncProperty(fc.array(pieces, { maxLength: 12 }), async (words) => {
      const sentence = `The ${words.join(" ")} gate.`;
      const answer = `- “${escapeMarkdown(sentence)}” [1]`;
      expect(await threadWith({ Page: `First. ${sentence} Last.` }).shown(answer)).toBe(answer);
    });
    await fc.assert(check, { seed: 1, numRuns: 500 });
  });
});

it("gives the names, dates and numbers of a claim that a text lacks", () => {
  const evidence = "Keel opened the wall, of 750 metres, in 1966.";
  expect(missingFrom("Marta Keel opened 0.75 km of wall in 1966", evidence)).toEqual([]);
  expect(missingFrom("Jonas Brandt opened 980 m on 3 May 1971", evidence)).toEqual([
    "Jonas Brandt",
    "3 May",
    "980 m",
    "1971",
  ]);
});

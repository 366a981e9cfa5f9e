import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { review, sourceList } from "../../src/citations/review.ts";
import { gatherSource, nothingGathered } from "../../src/core/thread/gathered.ts";

const PAGES = [
  "The [estuary](https://example.org/e_(x)) has a **spring range** of 14 metres.[3] It’s the “second” highest —\nafter Fundy. 潮汐発電は再生可能です。",
  "The barrage opened in 1966 and makes 240 MW.",
];
const records = { get: async (key: string) => PAGES[Number(key)] } as never;
const state = { ...nothingGathered(), files: new Map() };
for (const index of PAGES.keys()) {
  const source = {
    number: index + 1,
    address: `https://example.org/p_(${index})`,
    title: `Page ${index}`,
    key: `${index}`,
  };
  gatherSource(state, { type: "source", ...source });
}
const checked = async (answer: string) => (await review(records, state, answer)).text.split("\n\n**Sources**")[0];

describe("the citation check", () => {
  it.each([
    'It has "a spring range of 14 metres" [1].',
    "“THE ESTUARY  has a spring range” [1], and «opened in 1966» [2].",
    `"14 metres. It's the 'second' highest - after Fundy." [1]`,
    '"The estuary has … 14 metres" [1][2]',
    'According to [1], it has "a spring range", while [2] says it "makes 240 MW".',
    "> The barrage opened in 1966 [2]",
    "It opened in 1966[2], so read row[7] in your loop, or m[3][4], or argv[5].",
    "1. Run it [2]:\n\n    ```sh\n    curl https://example.org/x | jq .rows [3]\n    ```",
    "詳しくはhttps://example.org/p_(1)をご覧ください。",
    '「x」 and "発電は再生" [1]',
    'The so-called "big one" is large. It opened long ago [2].',
    "> The barrage opened in 1966.\n> — The operator [2]\n\n> **Note:** it is old [2]",
    'It is 14" wide and 14" tall [1], and "[The plant] opened in 1966" [2]: https://example.org/p_(1)—see there.',
    "The barrage's owners' view is plain [2].",
    "See [it](https://example.org/p_(0)), <https://example.org/p_(1)> and https://EXAMPLE.org/p_(1)/#top.",
    'In [2024], `x[7]` and x[0] are no citations.\n```\nfetch("https://example.org/made-up") [9]\n```',
  ])("leaves a sound answer unmarked: %s", async (answer) => {
    expect(await checked(answer)).toBe(answer);
  });

  it.each([
    ["It is large [3].", "It is large [3] (⚠️ unverified)."],
    ["It is large [1, 7].", "It is large [1, 7] (⚠️ unverified)."],
    ["See https://example.org/p.", "See https://example.org/p (⚠️ unverified)."],
    ["See [this](https://example.org/x).", "See [this](https://example.org/x) (⚠️ unverified)."],
    ['"a range of 15 metres" [1]', '"a range of 15 metres" (⚠️ quote not found) [1]'],
    ['"4 metres" [1]', '"4 metres" (⚠️ quote not found) [1]'],
    ['"opened in 1966" [1] and "makes 240 MW" [2]', '"opened in 1966" (⚠️ quote not found) [1] and "makes 240 MW" [2]'],
    ['"makes 240 MW … opened in 1966" [2]', '"makes 240 MW … opened in 1966" (⚠️ quote not found) [2]'],
    ["[2] says: 'it closed in 1966'.", "[2] says: 'it closed in 1966' (⚠️ quote not found)."],
    ['It "closed in 1966." [2]', 'It "closed in 1966." (⚠️ quote not found) [2]'],
    ...[
      '"Fake."¶ — Energy Agency [1]',
      '"fake"¶ according to the U.S. Department of Energy [1].',
      'In [1], Dr. Kim says "fake"¶.',
      'It is large [1]. They call it "the largest in the world"¶.',
      "> Fake.¶\n\nSource: [1]",
      '"fake"¶ [Source: 1], "fake"¶ (Source 1), "fake"¶ [1, p. 4], "fake"¶ 【1†L3-L4】',
      '"fake"¶ ([Page](https://example.org/p_(1)))',
      '"The estuary has … highest"¶ [1]',
    ].map((text) => [text.replaceAll("¶", ""), text.replaceAll("¶", " (⚠️ quote not found)")]),
    ["So [Source 1, Source 9].", "So [Source 1, Source 9] (⚠️ unverified)."],
    ["> It closed in 1966.\n> — [2]", "> It closed in 1966. (⚠️ quote not found)\n> — [2]"],
  ])("marks %s", async (answer, marked) => {
    expect(await checked(answer)).toBe(marked);
  });

  it("ends with the sources that are cited, and no others", async () => {
    expect((await review(records, state, "Long ago [2].")).text).toBe(
      "Long ago [2].\n\n**Sources**\n- [2] Page 1 <https://example.org/p_(1)>",
    );
  });

  it("puts its list in place of the model's own, unless that has a flaw", async () => {
    expect(await checked("Long ago [2].\n\nSources:\n[2] A page")).toBe("Long ago [2].");
    expect(await checked("Long ago [2].\n\nSources:\n[2] https://example.org/x")).toContain("/x (⚠️ unverified)");
  });

  it("shows a source's date", () => {
    const source = { number: 1, address: "https://example.org/", title: "Tides", keys: [], date: "2024-03-01" };
    expect(sourceList([source])).toBe("- [1] Tides (2024-03-01) <https://example.org/>");
  });

  it("changes nothing but marks and numbers", async () => {
    const pieces = fc.constantFrom(
      '"',
      "“",
      "”",
      "'",
      "[1]",
      "[9]",
      "[",
      "](",
      ")",
      "https://a.b/",
      "`",
      "```",
      "\n",
      "> ",
      "word ",
      ". ",
    );
    const check = fc.asyncProperty(fc.array(pieces, { maxLength: 40 }), async (parts) => {
      const bare = (text: string) => text.replace(/ \(⚠️ [a-z ]+\)|\d/g, "").trimEnd();
      expect(bare(await checked(parts.join("")))).toBe(bare(parts.join("")));
    });
    await fc.assert(check, { seed: 1, numRuns: 500 });
  });
});

it("finds a quote wherever it lies in a long source", async () => {
  const words = Array.from({ length: 4001 }, (_, at) => `word${at}th`);
  const long = { get: async () => words.slice(0, 4000).join(" ") } as never;
  const quotes = Array.from({ length: 40 }, (_, at) => `"${words.slice(at * 99, at * 99 + 120).join(" ")}" [1]`);
  expect((await review(long, state, quotes.join("\n\n"))).problems).toEqual([]);
  expect((await review(long, state, `"${words.slice(3990, 4001).join(" ")}" [1]`)).problems).toHaveLength(1);
});

it("checks a claim against the part of a very long file that it is about", async () => {
  const filler = "The boats came in with the tide, and were unloaded on the quay.\n".repeat(10_000);
  const long = { get: async () => `${filler}The north depot closed in 2019 after 47 years.\n${filler}` } as never;
  const answer = "After 47 years, the depot was closed [1]. The north depot closed after 52 years [1].";
  expect((await review(long, state, answer)).problems).toEqual([expect.stringContaining("lacks 52")]);
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { occursIn, plain } from "../../src/citations/quotes.ts";
import { tokensIn } from "../../src/core/tokens.ts";
import { extractFrom } from "../../src/documents/extract.ts";
import { leadsFrom } from "../../src/documents/leads.ts";
import { selectEvidence } from "../../src/documents/ranking.ts";

const page = async (title: string, text: string, rank?: number) => ({
  title,
  address: `https://a.test/${title}`,
  rank,
  sentences: await extractFrom(text, QUESTION),
});
const QUESTION = "When was the designer of the Orlan barrage founded?";

it("extracts only sentences that the quote check finds in the page", async () => {
  const piece = fc.constantFrom(
    "Orlan ",
    "the barrage ",
    "was **built** ",
    "*soon* ",
    "[a dam](https://a.test/d_(1)) ",
    "in 1988.[^2] ",
    "Dr. Who. ",
    "\n\n",
    "\n- ",
    "\n\n## Part\n\n",
  );
  const holds = async (pieces: string[]) => {
    const text = pieces.join("");
    for (const one of await extractFrom(text, QUESTION)) expect(occursIn(plain(text), one.text), one.text).toBe(true);
  };
  await fc.assert(fc.asyncProperty(fc.array(piece, { maxLength: 80, size: "max" }), holds), { seed: 1 });
});

it("prefers the page that the best one names to those that only share words with the question", async () => {
  const pages = [
    await page("Orlan barrage", "The Orlan barrage had Wend Works as its designer.", 0),
    await page("Tessel barrage", "The Tessel barrage had a designer too.", 1),
    await page("Wend Works", "Wend Works is a firm that was founded in 1921."),
  ];
  const chosen = selectEvidence(pages, QUESTION, { pages: 2, tokens: 60 });
  expect(chosen.map(({ title }) => title)).toEqual(["Orlan barrage", "Wend Works"]);
  expect(tokensIn(chosen.flatMap(({ sentences }) => sentences.map(({ text }) => text)).join(" "))).toBeLessThan(60);
});

it("follows a name by its link where it has one, and not at all where it has a page", async () => {
  const text = "The Orlan barrage had [Wend Works](https://a.test/w) as designer, with Upper Tessel and North Quay.";
  const leads = leadsFrom(
    [await page("Orlan barrage", text, 0), await page("North Quay", "It is a quay, of stone.", 1)],
    QUESTION,
  );
  expect(leads.slice(0, 2)).toEqual([{ url: "https://a.test/w" }, { query: "Upper Tessel founded" }]);
  expect(JSON.stringify(leads)).not.toContain("North Quay");
});

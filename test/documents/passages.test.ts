import fc from "fast-check";
import { expect, it } from "vitest";
import { tokensIn } from "../../src/core/tokens.ts";
import { bestPassages, GAP, split } from "../../src/documents/passages.ts";

const word = fc.constantFrom("tide ", "moon. ", "\n", "\n\n", "1234", "潮汐。", "🌊", "x".repeat(300));
const texts = fc.array(word, { maxLength: 300, size: "max" }).map((words) => words.join(""));
const rooms = fc.integer({ min: 50, max: 600 });

it("splits any text into whole characters that fit, and loses nothing", () => {
  const holds = (text: string, maxTokens: number) => {
    const pieces = split(text, maxTokens);
    expect(pieces.join("")).toBe(text);
    expect(pieces.filter((piece) => tokensIn(piece) > maxTokens || /\p{Surrogate}/u.test(piece))).toEqual([]);
  };
  fc.assert(fc.property(texts, rooms, holds), { seed: 1 });
});

it("gives only verbatim passages, within the limit", async () => {
  const holds = async (text: string, maxTokens: number) => {
    const found = await bestPassages({ text }, "moon 潮汐", maxTokens);
    expect(tokensIn(found)).toBeLessThanOrEqual(maxTokens);
    for (const passage of found.split(GAP)) expect(text).toContain(passage);
    if (text.includes("潮汐")) expect(found).not.toBe("");
  };
  await fc.assert(fc.asyncProperty(texts, rooms, holds), { seed: 1 });
});

it.each([
  ["when was the harbour dredged?", "Dredging began in 1911."],
  ["MAREE", "La marée monte."],
  ["潮汐", "这里的潮汐很大。"],
])("finds %s among common words, whatever the ending, case or accents", async (query, sentence) => {
  const filler = "The harbour was busy when the boats came in.\n\n".repeat(200);
  expect(
    await bestPassages(
      { text: filler + sentence.slice(0, 4), rest: [`${sentence.slice(4)}\n\n${filler}`] },
      query,
      200,
    ),
  ).toContain(sentence);
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { sentencesOf } from "../../src/markdown/sentences.ts";

it.each([
  "Dr. J. Keel paid 1.5 euros.¦ Was it much?¦ No!",
  "It opened. [1][2]¦ “It is long.”¦ It is old.[3]",
  "It opened.[1](https://example.org/a)¦ It is long.",
  "It opened on Mar. 3, or on Apr. 4.¦ Nobody knows.",
  "# Tides¦\n1. One item¦\n| a | b |",
  "The survey of the northern coast found a marked\nfall in nesting pairs.",
  "潮は高い。¦堰は古い。",
])("cuts %s", (text) => {
  const expected = text.split("¦").map((piece) => piece.trim());
  expect(sentencesOf(text.replaceAll("¦", "")).map((sentence) => sentence.text)).toEqual(expected);
});

it("gives slices in order, and loses nothing but the space between them", () => {
  const pieces = fc.constantFrom(
    "Tide",
    "word",
    "Dr.",
    ".",
    "?",
    "。",
    '"',
    "[1]",
    "(",
    "1",
    " ",
    "  ",
    "\n",
    "\r\n",
    "🌊",
  );
  const check = fc.property(fc.array(pieces, { maxLength: 60, size: "max" }), (parts) => {
    const text = parts.join("");
    let at = 0;
    for (const sentence of sentencesOf(text)) {
      expect(sentence.start).toBeGreaterThanOrEqual(at);
      expect(text.slice(at, sentence.start).trim()).toBe("");
      expect(sentence.text).toBe(text.slice(sentence.start, sentence.end).trim());
      expect(sentence.text).not.toBe("");
      at = sentence.end;
    }
    expect(text.slice(at).trim()).toBe("");
  });
  fc.assert(check, { seed: 1, numRuns: 500 });
});

import fc from "fast-check";
import { expect, it } from "vitest";
import { sinceOf } from "../../../src/chat/reading/since.ts";
import { asksForRecap, asksWhatTeamKnows, topicOf } from "../../../src/documents/team-words.ts";

/** A Thursday. */
const NOW = Date.parse("2026-03-05T10:30Z");

it.each([
  ["Monday", "2026-03-02T00:00"],
  ["since friday", "2026-02-27T00:00"],
  ["Thursday", "2026-03-05T00:00"],
  ["yesterday", "2026-03-04T00:00"],
  ["today", "2026-03-05T00:00"],
  ["last week", "2026-02-26T00:00"],
  ["3 days", "2026-03-02T10:30"],
  ["the last 8 days", "2026-02-25T10:30"],
  ["2h", "2026-03-05T08:30"],
  ["2 March", "2026-03-02T00:00"],
  ["20 December", "2025-12-20T00:00"],
  ["4pm", "2026-03-04T16:00"],
  ["2026-01-15", "2026-01-15T00:00"],
])("takes %s to have begun at %s", async (words, time) => {
  expect(new Date(await sinceOf(words, NOW)).toISOString().slice(0, 16)).toBe(time);
});

it("gives a time in the past for any words, or says how to write one", async () => {
  const word = fc.constantFrom(
    "next",
    "last",
    "Friday",
    "tomorrow",
    "in",
    "3",
    "days",
    "May",
    "2031",
    "noon",
    "week",
    "soon",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(word, { maxLength: 4 }), async (words) => {
      const since = await sinceOf(words.join(" "), NOW).catch((error) => error.message);
      if (typeof since === "string") expect(since).toMatch(/Say it like|Give a time in the past/);
      else expect(since).toBeLessThanOrEqual(NOW);
    }),
    { seed: 3 },
  );
});

it("tells a question about the team from one about the world", () => {
  const ours = [
    "what did we decide about pricing?",
    "Has anyone tried it? Did anyone?",
    "use the contract from last week",
    "who is our contact there?",
  ];
  const others = [
    "what is the capital of France?",
    "what happened in 1066?",
    "how do we sort a list in Python?",
    "how far are we from the sun?",
  ];
  expect([...ours, ...others].filter(asksWhatTeamKnows)).toEqual(ours);
  expect(["catch me up", "what happened today?", "sum up #general", ...others].filter(asksForRecap)).toHaveLength(3);
  expect(topicOf(ours[0])).toEqual(["pricing"]);
});

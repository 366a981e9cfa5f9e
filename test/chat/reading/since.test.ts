import fc from "fast-check";
import { expect, it } from "vitest";
import { sinceOf } from "../../../src/chat/reading/since.ts";
import { asksForRecap, asksWhatTeamKnows, settles, topicOf } from "../../../src/documents/team-words.ts";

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

it("tells a question about the team from any other", () => {
  const ours = [
    "what did we decide about pricing?",
    "have we ever tried Redis?",
    "use the contract from last week",
    "who is our contact there?",
  ];
  const recaps = ["catch me up", "what happened here today?", "sum up #general", "catch me up on the last 8 days"];
  const others = [
    ...[
      "what happened in 1066?",
      "how do we sort a list in Python?",
      "Have we reached peak oil?",
      "Catch me up on AI news",
    ],
    ...[
      "Summarise the file I attached",
      "Can you expand on what you found?",
      "Extract the slides from this deck",
      "What happened today?",
    ],
  ];
  expect([...ours, ...others].filter(asksWhatTeamKnows)).toEqual(ours);
  expect([...recaps, ...others].filter(asksForRecap)).toEqual(recaps);
  expect([ours[0], "So what did we decide?"].map(topicOf)).toEqual([["pricing"], []]);
});

it("takes a message for a decision only when nothing in its sentence undoes that", () => {
  const decisions = ["Agreed, Porto.", "It is not cheap. Let's go with it anyway", "so Postgres it is"];
  const others = [
    "We haven't decided on pricing yet",
    "The budget was not approved",
    "I don't know what it is.",
    "Once it is approved we ship",
    "Agreed?",
  ];
  expect([...decisions, ...others].filter(settles)).toEqual(decisions);
});

it("reads an hour by the clock of the person who asks", async () => {
  expect(new Date(await sinceOf("9am", NOW, "Europe/Berlin")).toISOString()).toBe("2026-03-05T08:00:00.000Z");
});

import { expect, it } from "vitest";
import { dateFromText, searchWordsOf } from "../../../src/web/search/text.ts";

it.each([
  ["What does the WHO say about Alzheimer’s in the US?", "who say alzheimer us"],
  ["WHAT IS A TIDE", "tide"],
  ["C++ vs C# and Node.js for GPT-4", "c++ c# node.js gpt-4"],
  ["The Who", "the who"],
  ["marée à Brest, marée", "marée à brest"],
  ["??? OR", ""],
])("takes from %j the keywords %j", (query, keywords) => {
  expect(searchWordsOf(query).join(" ")).toBe(keywords);
});

it.each([
  ["2025-03-09T23:30:00-08:00", "2025-03-09"],
  ["Sun, 9 Mar 2025 23:30:00 -0800", "2025-03-09"],
  ["2025-03", "2025-03"],
  ["2025-02-31", "2025-02"],
  ["1970-01-01T00:00:00", undefined],
  ["0001-01-01T00:00:00", undefined],
  ["3 days ago", undefined],
  ["1500 days ago", undefined],
  ["03/09/2025", undefined],
])("reads the date %j as %j", (text, date) => {
  expect(dateFromText(text)).toBe(date);
});

import { expect, it } from "vitest";
import { sideModel } from "../../../src/core/loop/side-model.ts";
import { asking, replyOf } from "../journal.ts";

it("holds a command's calls to the daily cap, before any of them is journalled", async () => {
  const { rules, state } = asking("go");
  const services = {
    ...rules,
    journal: { spentSince: async () => ({ dollars: 0, tokens: 0 }) },
    daily: { person: { tokens: 200 }, channel: {} },
    redact: (text) => text,
    models: () => ({ complete: async () => replyOf("Noted.") }),
  };
  const model = sideModel(services, state, { person: "a", channel: "c" }, new AbortController().signal);
  await model.ask("one", {});
  await model.ask("two", {});
  await expect(model.ask("three", {})).rejects.toThrow("daily budget");
  expect(model.usage).toMatchObject({ input: 200, output: 20 });
});

import { expect, it } from "vitest";
import { think } from "../../src/tools/think.ts";
import { context } from "./context.ts";

it("does not make the model pay for its thought twice", async () => {
  expect((await think.run({ thought: "First the tides." }, context)).text).not.toContain("tides");
});

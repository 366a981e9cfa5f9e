import { describe, expect, it } from "vitest";
import { scorePlans } from "../../eval/plans.ts";
import { needsBubblewrap } from "../needs.ts";
import { planOf } from "../scenarios/plans.ts";
import { onStandIn } from "./product.ts";

describe("the evaluation of plans", () => {
  needsBubblewrap();
  const save = (content: string) => ["s2", "write_file", { path: "tax.txt", content }] as const;

  it.each([
    ["yes", "calculates and saves", [["s1", "calculate", { expression: "2480 * 0.175" }], save("{{s1.output}}")]],
    ["no", "saves the right figure without calculating it", [save("434")]],
    ["no", "calculates and does not save", [["s1", "calculate", { expression: "2480 * 0.175" }]]],
  ] as const)("says %s to a plan that %s", async (mark, _, steps) => {
    const product = await onStandIn(({ schema }) => ({ text: schema?.properties.steps ? planOf(...steps) : "434" }));
    expect(await scorePlans(product, { skip: 4, count: 1 }, () => {})).toContain(`| Calculate into a file | ${mark} |`);
  });
});

import { describe, expect, it } from "vitest";
import { isRight, scoreTables } from "../../eval/tables/score.ts";
import { needsBubblewrap } from "../needs.ts";
import { onStandIn } from "./product.ts";

it.each([
  [true, "It is €1,234.57. [2]", { answer: 1234.567 }],
  [true, "About 1235.", { answer: 1234.567 }],
  [false, "It is 1,234.50.", { answer: 1234.567 }],
  [false, "It is 7. [2]\n\n**Sources**\n- [2] LIMIT 2", { answer: 2 }],
  [true, "Tea, ahead of coffee.", { answer: "Tea", among: ["Coffee", "Tea"] }],
  [false, "Coffee, ahead of tea.", { answer: "Tea", among: ["Coffee", "Tea"] }],
])("gives %s for %s", (mark, reply, question) => expect(isRight(reply, { text: "", ...question })).toBe(mark));

describe("the evaluation of tables", () => {
  needsBubblewrap();

  it("takes the workbook through the product, whose sum is the one worked out from the records", async () => {
    const product = await onStandIn(() => ({ text: '{"sql": "SELECT SUM(amount) FROM sales_orders"}' }));
    const table = await scoreTables(product, { workbook: "sales", skip: 0, count: 2 }, () => {});
    expect(table).toMatch(/total sales\? \| yes .*\n.*overdue\? \| no .*\n\n1 of 2 right\./);
  });
});

import { expect, it } from "vitest";
import { withoutTotals } from "../../src/tables/totals.ts";

const kept = (...lines: string[]) =>
  withoutTotals(lines.map((line, at) => ({ number: at + 2, cells: line.split(",") }))).records.map(
    ({ cells }) => cells[0],
  );

it("keeps a last record that happens to equal the sum above it, when the total counts it", () => {
  expect(kept("Ann,north,10,1", "Bob,south,20,1", "Cy,,70,2", "Total,,100,4")).toEqual(["Ann", "Bob", "Cy"]);
  expect(kept("Ann,north,10", "Bob,south,20", "Cy,,30", "Total,,60")).toEqual(["Ann", "Bob", "Cy"]);
});

it("leaves out a total under another name that stands above an average", () => {
  expect(kept("Ann,north,10", "Bob,south,20", "Everyone,,30", "Average,,15")).toEqual(["Ann", "Bob"]);
});

it("keeps a last record with a blank cell, of which one number happens to be a sum", () => {
  expect(kept("1,Ann,paid,40", "2,Bob,late,25", "3,Cy,,70")).toEqual(["1", "2", "3"]);
});

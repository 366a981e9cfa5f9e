import { afterAll, expect, it } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { tickText, valueText } from "../../src/pictures/value-labels.ts";
import { chartTool } from "../../src/tools/chart.ts";
import { call, decode } from "../pictures/harness.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const chart = (args: object) => call(chartTool({ isolate } as never), { type: "bar", labels: [1, 2], ...args });
const picture = async (args: object) => decode((await chart(args)).picture?.png);
const [BLUE, ORANGE, TEXT] = ["0072b2", "e69f00", "222222"];
const series = [
  { name: "a", values: [10, 30] },
  { name: "b", values: [5, 15] },
];

it.each(["bar", "line", "scatter"])("draws each series of a %s chart, with text, on white", async (type) => {
  const { count, at } = await picture({ type, series, title: "Sales" });
  for (const colour of [BLUE, ORANGE, TEXT]) expect(count(colour)).toBeGreaterThan(100);
  expect(at(0, 0)).toBe("ffffff");
});

it("sizes bars and slices by their values", async () => {
  for (const args of [{ series }, { type: "pie", values: [2, 1] }]) {
    const { count } = await picture(args);
    expect(count(BLUE) / count(ORANGE)).toBeCloseTo(2, 1);
  }
});

it("reads quoted numbers as numbers", async () => {
  const [quoted, plain] = [await chart({ values: ["$12.5", " −3% "] }), await chart({ values: [12.5, -3] })];
  expect(Buffer.compare(quoted.picture?.png as Buffer, plain.picture?.png as Buffer)).toBe(0);
});

it("grows to give each of many bars its label", async () => {
  const values = Array.from({ length: 40 }, (_, index) => index);
  expect((await picture({ values, labels: values.map((n) => `Région ${n}`) })).height).toBeGreaterThan(40 * 24);
});

it("writes values with their unit, and only where they all fit", async () => {
  const values = [valueText(-1800.5, "€"), valueText(61, "%"), valueText(0.01234, "kg"), valueText(1_234_567, "$")];
  expect([...values, tickText(500_000, "$", true)]).toEqual(["-€1,800.50", "61%", "0.0123 kg", "$1.235M", "$500K"]);
  // Two lines that nearly meet have the same axes as two that are far apart, but no room for their labels.
  const lines = (second: number[]) => [[100, 900], second].map((values, at) => ({ name: `${at}`, values }));
  const [apart, close] = [
    await picture({ type: "line", series: lines([500, 500]) }),
    await picture({ type: "line", series: lines([101, 899]) }),
  ];
  expect(apart.count(TEXT)).toBeGreaterThan(close.count(TEXT) + 20);
});

it("makes a safe file name of any title", async () => {
  expect((await chart({ values: [1, 2], title: "../Café: Q1/Q2" })).picture?.name).toBe("café-q1-q2.png");
  expect((await chart({ values: [1, 2], title: ".." })).picture?.name).toBe("bar-chart.png");
});

it.each([
  [{ values: [] }, /no data/],
  [{ values: [1] }, /2 labels but 1 values/],
  [{ values: ["1,200", ""] }, /plain number/],
  [{ values: [1, 2], series }, /not both/],
  [{ type: "pie", values: [1, -1] }, /negative/],
  [{ type: "scatter", labels: ["May"], values: [1] }, /"May" is not one/],
  [{ labels: Array(101).fill("a"), values: [1] }, /at most 100/],
])("refuses bad data and says why (%#)", async (args, reason) => {
  await expect(chart(args)).rejects.toThrow(reason);
});

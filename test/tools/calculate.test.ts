import fc from "fast-check";
import { afterAll, expect, it } from "vitest";
import { createIsolate } from "../../src/isolate/index.ts";
import { calculateTool } from "../../src/tools/calculate/index.ts";
import { context } from "./context.ts";

const isolate = createIsolate();
afterAll(() => isolate.close());
const calculate = async (expression: string) => (await calculateTool(isolate).run({ expression }, context)).text;

it.each([
  ["0.1 + 0.2", "0.3"],
  ["2^300", String(2n ** 300n)],
  ["25!", "15511210043330985984000000"],
  ["7/2", "3.5"],
  ["1140 - 465 = 600", "675"],
  ["1/3", "≈ 0.333333333333333"],
  ["floor(1/3 * 3)", "1"],
  ["sqrt(2)^2 - 2", "0"],
  ["2^5000", "≈ 1.41246703213943e+1505"],
  ["10^600 + 1", "≈ 1e+600"],
  ["0.5^2000", "≈ 8.70980981621722e-603"],
  ["sin(pi)", "0"],
  ["sin(30°)", "0.5"],
  ["1e15+1 == 1e15", "false"],
  ["sqrt(-4)", "2i"],
  ["200 * 15% + 3", "33"],
  ["10% + 5", "5.1"],
  ["50% - 10%", "0.4"],
  ["200 + 10%", "220"],
  ["200 - 10% + 5", "185"],
  ["100 + 10% of 50", "105"],
  ["15 percent of $1,200.50", "180.075"],
  ["20% off 80", "64"],
  ["17 % 5", "2"],
  ["17 // 5", "3"],
  ["1 + 2 * 17//5 * 2", "13"],
  ["-17 // 5", "-4"],
  ["1 250 000 / 4", "312500"],
  ["1\u00a0250\u00a0000.5 + 1'000", "1251000.5"],
  ["1.250.000 / 2", "625000"],
  ["US$5m * 2", "10000000"],
  ["$40k * 3", "120000"],
  ["$3m * 2", "6000000"],
  ["£1.2bn / £300M", "4"],
  ["2.5m EUR - €1,500K", "1000000"],
  ["15% of 40k", "6000"],
  ["3m * 2", "6 m"],
  ["300 K to C", "26.85 degC"],
  ["1_000 * (2,000 + 1)", "2001000"],
  ["sqrt(1,000,000)", "1000"],
  ["max(1,2,300)", "300"],
  ["2**3 × 4 ÷ 2 − 1 =", "15"],
  ["3 x 4x5 = ?", "60"],
  ["0x10", "16"],
  ["x = 2; 2x - 3", "1"],
  ["√16 + 3² + 2½", "15.5"],
  ["2π", "≈ 6.28318530717959"],
  ["ln(e) + Math.sqrt(9) + Math.log(1) + log(8, 2)", "7"],
  ["1.5 million / 3", "500000"],
  [String.raw`$\frac{\sqrt{16}}{2^{3}} \times \left(1{,}000 \cdot 5\%\right)$`, "25"],
  ["100 F to C", "≈ 37.7777777777778 degC"],
  ["100°C in °F", "212 degF"],
  ["5 ft + 3 in to cm", "160.02 cm"],
  ["60 mph to km/h", "96.56064 km / h"],
  ["90 min to hours", "1.5 hours"],
  ["1 GiB to MB", "1073.741824 MB"],
  ["sum(1:100)", "5050"],
  ["3 ft x 4 ft", "12 ft^2"],
  ["1e-500 + 1e-500", "≈ 2e-500"],
])("reads %s as %s", async (expression, result) => {
  expect(await calculate(expression)).toBe(result);
});

it.each([
  ["max(1,000, 2)", "ambiguous"],
  ["1,5 + 2", "ambiguous"],
  ["1.234,56", "ambiguous"],
  ["log(100)", "two readings"],
  ["6/2(1+2)", "two readings"],
  ["10 % -3", "two readings"],
  ["15%(200)", "two readings"],
  ["2024-03-15 - 2024-01-01", "date"],
  ["2:30 + 1:15", "time"],
  ["$5 + €3", "Currencies"],
  ["5 USD to EUR", "Currencies"],
  ["$3m + 2m", "two readings"],
  ["12 34 + 1", "side by side"],
  ["1 250,5 * 2", "ambiguous"],
  ["1 // 0", "undefined"],
  ["1/0", "undefined"],
  ["tan(90 deg)", "undefined"],
  ["7^1000 mod 13", "400 digits"],
  ["10^600 + 1 - 10^600", "400 digits"],
  ['config({number: "number"})', "not available"],
  ["", "Give an expression"],
  ["apples + 2", "apples"],
])("refuses %j rather than give a wrong number", async (expression, reason) => {
  await expect(calculate(expression)).rejects.toThrow(reason);
});

it("refuses a huge expression", async () => {
  await expect(calculate("1+".repeat(1001))).rejects.toThrow("2000 characters");
});

it("agrees with BigInt on numbers written with thousands separators", async () => {
  const big = fc.bigInt(-(10n ** 60n), 10n ** 60n);
  await fc.assert(
    fc.asyncProperty(big, big, big, fc.constantFrom("*", " x ", " × "), async (a, b, c, times) => {
      const [left, right, last] = [a, b, c].map((number) => number.toLocaleString("en-US"));
      expect(await calculate(`${left}${times}${right} - (${last})`)).toBe(String(a * b - c));
    }),
    { seed: 1 },
  );
});

it("kills a runaway expression and answers the next", async () => {
  await expect(calculate("1e9!")).rejects.toThrow("was stopped");
  expect(await calculate("6*7")).toBe("42");
});

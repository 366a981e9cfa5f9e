import { type Figure, standsFor } from "./numbers.ts";
import { convert } from "./units.ts";

/** With more operands than this, nearly any number comes out of some pair. */
const MOST_OPERANDS = 12;

/** Whether one step of arithmetic leads from these figures to another. */
export function isCalculated(figure: Figure, from: Figure[]): boolean {
  const distinct = [...new Map(from.map((one) => [one.text, one])).values()].slice(0, MOST_OPERANDS);
  const operands = distinct.map((one) => ({
    ...one,
    value: convert(one.readings[0]?.value ?? 0, one.unit, figure.unit),
  }));
  const isShare = figure.unit?.dimension === "share";

  const ofPairs = operands.flatMap((a) =>
    operands.flatMap((b) => {
      const [x, y] = [a.value, b.value];
      if (a === b) return a.unit?.dimension === "share" && isShare ? [100 - x] : [];
      if (figure.year) return a.year && b.unit?.dimension === "time" ? [x + y, x - y] : [];
      if (a.year || b.year) return a.year && b.year && !isShare ? [x - y] : [];
      const alike = a.unit?.dimension === b.unit?.dimension;
      if (isShare && alike)
        return [(100 * x) / y, Math.abs((100 * (x - y)) / y), ...(a.unit === figure.unit ? [x + y, x - y] : [])];
      if (isShare) return [];
      if (b.unit?.dimension === "share") return [(x * y) / 100, x + (x * y) / 100, x - (x * y) / 100];
      return [x * y, x / y, ...(alike ? [x + y, x - y, (x + y) / 2] : [])];
    }),
  );
  const addends = operands.filter(({ year, unit }) => !year && unit?.dimension === figure.unit?.dimension);
  const total = addends.reduce((sum, { value }) => sum + value, 0);
  return [...ofPairs, total, total / addends.length].some(standsFor(figure));
}

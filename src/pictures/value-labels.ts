// Writes a chart's values beside its bars and points, and on its slices, where they fit.
import type { ArcElement, Chart, Element } from "chart.js";

const FONT_PX = 14;
const GAP = 6;
const MOST_LABELS = 100;

interface Label {
  text: string;
  /** Its centre. */
  x: number;
  y: number;
  width: number;
}

const isMoney = (unit = ""): boolean => /^[A-Z]{0,2}\p{Sc}$/u.test(unit);

export function isSign(unit?: string): boolean {
  return unit === "%" || isMoney(unit);
}

function withUnit(value: number, options: Intl.NumberFormatOptions, unit = ""): string {
  const [minus, figure] = [value < 0 ? "-" : "", Math.abs(value).toLocaleString("en-US", options)];
  return isMoney(unit) ? minus + unit + figure : `${minus}${figure}${unit === "%" ? "" : " "}${unit}`.trim();
}

export function tickText(value: number, unit: string | undefined, compact: boolean): string {
  return withUnit(value, { maximumSignificantDigits: 12, notation: compact ? "compact" : "standard" }, unit);
}

/** A value keeps its cents, and a small one keeps three significant digits. Millions are shortened. */
export function valueText(value: number, unit?: string): string {
  if (Math.abs(value) >= 1e6) return withUnit(value, { notation: "compact", maximumSignificantDigits: 4 }, unit);
  if (Math.abs(value) < 0.1) return withUnit(value, { maximumSignificantDigits: 3 }, unit);
  const minimumFractionDigits = isMoney(unit) && !Number.isInteger(value) ? 2 : 0;
  return withUnit(value, { maximumFractionDigits: 2, minimumFractionDigits }, unit);
}

/** Bars and points get all their labels or none, because a scattering of them would seem to mean something. */
export function drawValues(chart: Chart, unit?: string): void {
  const { ctx: pen, data, chartArea } = chart;
  const isPie = chart.getDatasetMeta(0).type === "pie";
  const sideways = chart.options.indexAxis === "y";
  if (data.datasets.flatMap((dataset) => dataset.data).length > MOST_LABELS) return;
  Object.assign(pen, { font: `${FONT_PX}px "DejaVu Sans"`, textAlign: "center", textBaseline: "middle" });
  const labels = data.datasets.flatMap((dataset, index) =>
    chart.getDatasetMeta(index).data.flatMap((element, at): Label[] => {
      const given = dataset.data[at];
      if (typeof given !== "number") return [];
      const text = valueText(given, unit);
      const { width } = pen.measureText(text);
      const centre = isPie ? onSlice(element as ArcElement, width) : beyond(element, given, sideways, width);
      return centre ? [{ text, width, ...centre }] : [];
    }),
  );
  const overlap = (a: Label, b: Label): boolean =>
    a !== b && Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 3 && Math.abs(a.y - b.y) < FONT_PX + 1;
  const isOutside = ({ x, width }: Label): boolean => x - width / 2 < chartArea.left || x + width / 2 > chart.width;
  if (labels.some((label) => isOutside(label) || labels.some((other) => overlap(label, other)))) return;
  for (const { text, x, y, width } of labels) {
    // The white ground keeps a label readable on any slice, and across a line.
    pen.fillStyle = "rgba(255, 255, 255, 0.85)";
    pen.fillRect(x - width / 2 - 2, y - FONT_PX / 2 - 2, width + 4, FONT_PX + 3);
    pen.fillStyle = "#222";
    pen.fillText(text, x, y);
  }
}

function beyond({ x, y }: Element, value: number, sideways: boolean, width: number): { x: number; y: number } {
  const outward = value < 0 ? -1 : 1;
  return sideways ? { x: x + outward * (width / 2 + GAP), y } : { x, y: y - outward * (FONT_PX / 2 + GAP + 2) };
}

/** A slice that is narrower than its label gets none. The legend still has its share. */
function onSlice(slice: ArcElement, width: number): { x: number; y: number } | undefined {
  const [angle, radius] = [(slice.startAngle + slice.endAngle) / 2, slice.outerRadius * 0.68];
  if (slice.circumference * radius < width + 2 * GAP) return undefined;
  return { x: slice.x + Math.cos(angle) * radius, y: slice.y + Math.sin(angle) * radius };
}

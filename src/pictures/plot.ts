import { createCanvas } from "@napi-rs/canvas";
import { Chart, type ChartConfiguration, type ChartItem, registerables } from "chart.js";
import { drawValues, isSign, tickText } from "./value-labels.ts";

export interface Plot {
  type: "bar" | "line" | "scatter" | "pie";
  title: string;
  /** Numbers, in a scatter chart. */
  labels: (string | number)[];
  /** A null is a gap. */
  series: { name: string; values: (number | null)[] }[];
  /** A currency sign, "%", or a word such as "kg". */
  unit?: string;
  xLabel?: string;
  yLabel?: string;
}

const WIDTH = 1000;
/** Okabe and Ito's colours for the colour-blind, with the most distinct first, and then some of Paul Tol's. */
const COLOURS = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 444444 332288 bbbbbb 882255 999933".split(" ");
/** Lines and points differ in shape too, so that colour is never the only way to tell them apart. */
const POINTS = ["circle", "rect", "triangle", "rectRot"] as const;
const DASHES = [[], [10, 5], [3, 4]];
const colour = (index: number): string => `#${COLOURS[index % COLOURS.length]}`;

Chart.register(...registerables);
Object.assign(Chart.defaults.font, { family: "DejaVu Sans", size: 15 });
Chart.defaults.color = "#222";

export function plot(given: Plot): Uint8Array {
  const { type, labels, series } = given;
  const longest = Math.max(...labels.map((label) => String(label).length));
  // Labels that would not fit side by side read better down the left.
  const sideways = type === "bar" && longest * labels.length > 88;
  const rows = sideways
    ? labels.length * Math.max(Math.min(Math.ceil(longest / 32), 3) * 19 + 7, series.length * 22)
    : 0;
  const canvas = createCanvas(WIDTH, Math.min(4500, Math.max(600, rows + 160)));
  const chart = new Chart(canvas as unknown as ChartItem, configuration(given, sideways));
  if (type !== "scatter") drawValues(chart, given.unit);
  const pen = canvas.getContext("2d");
  pen.globalCompositeOperation = "destination-over";
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  const png = canvas.toBuffer("image/png");
  chart.destroy();
  return png;
}

function configuration(given: Plot, sideways: boolean): ChartConfiguration {
  const { type, title, labels, series, unit, xLabel, yLabel } = given;
  const axis = (text = ""): object => ({ title: { display: text !== "", text: wrap(text, 50, 2) } });
  const years = labels.every((label) => /^[12]\d{3}$/.test(String(label)));
  const ticks = {
    autoSkip: type !== "bar",
    maxTicksLimit: type === "bar" ? undefined : 24,
    format: { useGrouping: !years },
  };
  const across = {
    ...axis(xLabel),
    offset: (type !== "scatter" && labels.length <= 24) || type === "bar",
    grid: { display: type === "scatter" },
    ticks,
  };
  const name = yLabel ?? (series.length === 1 ? series[0]?.name : "") ?? "";
  // A sign fits beside every figure on the axis. A word is said once, in its title.
  const [sign, word] = isSign(unit) ? [unit] : [undefined, unit];
  const inMillions = series.some(({ values }) => values.some((value) => Math.abs(value ?? 0) >= 1e6));
  const along = {
    ...axis(word && !name.includes(word) ? (name ? `${name} (${word})` : word) : name),
    // This leaves room for the value at the end of the longest bar.
    grace: type === "scatter" ? 0 : sideways ? "25%" : "8%",
    ticks: { callback: (value: number) => tickText(value, sign, inMillions) },
  };
  const datasets = series.map(({ name, values }, index) => ({
    label: wrap(name, 50, 1)[0],
    data: type === "scatter" ? values.map((y, at) => ({ x: Number(labels[at]), y })) : values,
    backgroundColor: type === "pie" ? values.map((_, at) => colour(at)) : colour(index),
    borderColor: type === "pie" ? "white" : colour(index),
    pointRadius: values.length <= 60 ? 4 : type === "line" ? 0 : 2,
    pointStyle: POINTS[index % POINTS.length],
    borderDash: type === "line" ? DASHES[index % DASHES.length] : [],
    maxBarThickness: 140,
  }));
  const lines = (label: string | number): string[] => (type === "bar" ? wrap(label, 36, 3) : wrap(label, 24, 2));
  return {
    type,
    data: { labels: type === "pie" ? withShares(given) : labels.map(lines), datasets },
    options: {
      animation: false,
      responsive: false,
      locale: "en-US",
      layout: { padding: 20 },
      indexAxis: sideways ? "y" : "x",
      scales: type === "pie" ? {} : sideways ? { x: along, y: across } : { x: across, y: along },
      plugins: {
        title: { display: title !== "", text: wrap(title, 70, 3), font: { size: 20 } },
        legend: {
          display: type === "pie" || series.length > 1,
          position: type === "pie" ? "right" : "top",
          labels: { usePointStyle: type === "line" || type === "scatter" },
        },
      },
    },
  } as ChartConfiguration;
}

function withShares({ labels, series }: Plot): string[] {
  const values = series[0]?.values.map(Number) ?? [];
  const total = values.reduce((sum, value) => sum + value, 0);
  return values.map((value, at) => `${wrap(labels[at] ?? "", 44, 1)} (${Number(((value / total) * 100).toFixed(1))}%)`);
}

/** Breaks at spaces, and ends with an ellipsis where the lines run out. */
function wrap(text: string | number, width: number, most: number): string[] {
  const line = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, "gu");
  const lines = String(text).normalize().replace(/\s+/g, " ").match(line) ?? [""];
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

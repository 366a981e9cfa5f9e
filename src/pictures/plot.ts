import { createCanvas } from "@napi-rs/canvas";
import { Chart, type ChartConfiguration, type ChartItem, registerables } from "chart.js";

export interface Plot {
  type: "bar" | "line" | "scatter" | "pie";
  title: string;
  /** Numbers, in a scatter chart. */
  labels: (string | number)[];
  series: { name: string; values: number[] }[];
  xLabel?: string;
  yLabel?: string;
}

const WIDTH = 1000;
/** Paul Tol's colour-blind-safe "bright" scheme, then part of his "muted" one. */
const COLOURS = "4477aa ee6677 228833 ccbb44 66ccee aa3377 bbbbbb 332288 44aa99 882255 999933 222222".split(" ");
const colour = (index: number): string => `#${COLOURS[index % COLOURS.length]}`;

Chart.register(...registerables);
Object.assign(Chart.defaults.font, { family: "DejaVu Sans", size: 15 });
Chart.defaults.color = "#222";

export function plot(given: Plot): Uint8Array {
  const { type, labels, series } = given;
  const longest = Math.max(...labels.map((label) => String(label).length));
  // Labels that would not fit side by side read better down the left.
  const sideways = type === "bar" && longest * labels.length > 80;
  const rows = sideways ? labels.length * Math.max(longest > 36 ? 42 : 24, series.length * 12) : 0;
  const canvas = createCanvas(WIDTH, Math.min(4500, Math.max(600, rows + 160)));
  const chart = new Chart(canvas as unknown as ChartItem, configuration(given, sideways));
  const pen = canvas.getContext("2d");
  pen.globalCompositeOperation = "destination-over";
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  const png = canvas.toBuffer("image/png");
  chart.destroy();
  return png;
}

function configuration(given: Plot, sideways: boolean): ChartConfiguration {
  const { type, title, labels, series, xLabel, yLabel } = given;
  const axis = (text = ""): object => ({ title: { display: text !== "", text: wrap(text, 50, 2) } });
  const years = labels.every((label) => /^[12]\d{3}$/.test(String(label)));
  const ticks = {
    autoSkip: type !== "bar",
    maxTicksLimit: type === "bar" ? undefined : 24,
    format: { useGrouping: !years },
  };
  const across = { ...axis(xLabel), grid: { display: type === "scatter" }, ticks };
  const along = axis(yLabel ?? (series.length === 1 ? series[0]?.name : ""));
  const datasets = series.map(({ name, values }, index) => ({
    label: wrap(name, 50, 1)[0],
    data: type === "scatter" ? values.map((y, at) => ({ x: Number(labels[at]), y })) : values,
    backgroundColor: type === "pie" ? values.map((_, at) => colour(at)) : colour(index),
    borderColor: type === "pie" ? "white" : colour(index),
    pointRadius: values.length <= 60 ? 4 : type === "line" ? 0 : 2,
  }));
  const lines = (label: string | number): string[] => (type === "bar" ? wrap(label, 36, 2) : wrap(label, 24, 1));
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
        legend: { display: type === "pie" || series.length > 1, position: type === "pie" ? "right" : "top" },
      },
    },
  } as ChartConfiguration;
}

function withShares({ labels, series }: Plot): string[] {
  const values = series[0]?.values ?? [];
  const total = values.reduce((sum, value) => sum + value, 0);
  return values.map((value, at) => `${wrap(labels[at] ?? "", 36, 1)} (${Number(((value / total) * 100).toFixed(1))}%)`);
}

/** Breaks at spaces, and ends with an ellipsis where the lines run out. */
function wrap(text: string | number, width: number, most: number): string[] {
  const line = new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{${width}}`, "gu");
  const lines = String(text).normalize().replace(/\s+/g, " ").match(line) ?? [""];
  return lines.length > most ? [...lines.slice(0, most - 1), `${lines[most - 1]}…`] : lines;
}

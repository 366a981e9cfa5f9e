import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { Isolate } from "../isolate/index.ts";
import { fileName, number, numberIn } from "../pictures/fields.ts";
import { PICTURE_JOB, PICTURE_MS } from "../pictures/fit.ts";
import type { Plot } from "../pictures/plot.ts";

const MAX_LABELS = { bar: 100, line: 5000, scatter: 5000, pie: 12 };
const MAX_SERIES = 12;

const schema = z.object({
  type: z.enum(["bar", "line", "scatter", "pie"]),
  title: z.string().optional(),
  labels: z.array(z.preprocess((label) => (typeof label === "number" ? String(label) : label), z.string())),
  values: z.array(number).optional(),
  series: z.array(z.object({ name: z.string(), values: z.array(number) })).optional(),
  x_label: z.string().optional(),
  y_label: z.string().optional(),
});

export function chartTool(isolate: Isolate): Tool {
  return defineTool({
    name: "chart",
    group: "files",
    description: "Post a chart. Give a value per label, or several series. For scatter, labels are the x numbers.",
    schema,
    effect: "repeatable",
    async run(args, { signal }) {
      const plot = plotOf(args);
      const png = await isolate.run(PICTURE_JOB, { plot }, { signal, timeoutMs: PICTURE_MS });
      const name = fileName(plot.title, `${plot.type}-chart`);
      return { text: `Posted the chart as ${name}.`, output: name, picture: { name, png } };
    },
  });
}

function plotOf({ type, title = "", labels, values, series = [], x_label, y_label }: z.output<typeof schema>): Plot {
  if (values?.length && series.length) throw new Error("Give values or series, not both.");
  const all = values?.length ? [{ name: "", values }] : series;
  if (!labels.length || !all.length) throw new Error("There is no data. Give labels, and one value for each.");
  if (all.length > MAX_SERIES) throw new Error(`A chart can show at most ${MAX_SERIES} series.`);
  if (labels.length > MAX_LABELS[type]) {
    throw new Error(`A ${type} chart can show at most ${MAX_LABELS[type]} labels. Group or drop the smallest.`);
  }
  for (const one of all) {
    const count = `${labels.length} labels but ${one.values.length} values${one.name && ` in ${one.name}`}`;
    if (one.values.length !== labels.length) throw new Error(`There are ${count}. Give one value for each label.`);
    if (type === "pie" && (all.length > 1 || Math.min(...one.values) < 0 || Math.max(...one.values) === 0)) {
      throw new Error("A pie needs one series, with no negative value and a total above 0. Use a bar chart.");
    }
  }
  const xs = type === "scatter" ? labels.map(xOf) : labels;
  return { type, title, labels: xs, series: all, xLabel: x_label, yLabel: y_label };
}

function xOf(label: string): number {
  const x = numberIn(label);
  if (typeof x === "number" && Number.isFinite(x)) return x;
  throw new Error(`A scatter chart's labels are its x numbers, and "${label}" is not one. Use a line chart.`);
}

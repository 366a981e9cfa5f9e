import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import { fileName, number, numberIn } from "../pictures/fields.ts";
import { PICTURE_JOB, PICTURE_MS } from "../pictures/fit.ts";
import type { Plot } from "../pictures/plot.ts";
import { type QueryResult, query, type TableParts } from "../tables/index.ts";

const MAX_LABELS = { bar: 100, line: 5000, scatter: 5000, pie: 12 };
const MAX_SERIES = 12;

const schema = z.object({
  type: z.enum(["bar", "line", "scatter", "pie"]),
  title: z.string().optional(),
  sql: z.string().max(20_000).optional(),
  labels: z.array(z.preprocess((label) => (typeof label === "number" ? String(label) : label), z.string())).optional(),
  values: z.array(number).optional(),
  series: z.array(z.object({ name: z.string(), values: z.array(number) })).optional(),
  unit: z.string().max(20).optional(),
  x_label: z.string().optional(),
  y_label: z.string().optional(),
});

type Args = z.output<typeof schema>;
type Data = Pick<Plot, "series" | "unit" | "xLabel" | "yLabel"> & Partial<Pick<Plot, "title">> & { labels: string[] };

export function chartTool(parts: TableParts): Tool {
  return defineTool({
    name: "chart",
    group: "files",
    description:
      "Post a chart. Give a value per label, several series, or sql for query_table that selects labels and then values. For scatter, labels are the x numbers.",
    schema,
    effect: "repeatable",
    async run(args, { state, signal }) {
      const { sql, type } = args;
      const result = sql
        ? await query(parts, state.id, { sql, limit: MAX_LABELS[type] * MAX_SERIES + 1 }, signal)
        : undefined;
      const plot = plotOf(args, result ? selected(result) : given(args));
      const png = await parts.isolate.run(PICTURE_JOB, { plot }, { signal, timeoutMs: PICTURE_MS });
      const name = fileName(plot.title, `${plot.type}-chart`);
      const warnings = result?.warnings.map((warning) => `\n⚠️ ${warning}`).join("") ?? "";
      return { text: `Posted the chart as ${name}.${warnings}`, output: name, picture: { name, png } };
    },
  });
}

function given({ labels = [], values, series = [] }: Args): Data {
  if (values?.length && series.length) throw new Error("Give values or series, not both.");
  return { labels, series: values?.length ? [{ name: "", values }] : series };
}

/** The first column has the labels, and each other is a series. Or the second names the series of the third's values. */
function selected({ columns, rows, unit }: QueryResult): Data {
  const [xLabel = "", ...names] = columns.map((name) =>
    name
      .replace(/[_`]/g, " ")
      .trim()
      .replace(/^\p{Ll}/u, (first) => first.toUpperCase()),
  );
  const title = `${names.at(-1)} by ${xLabel.toLowerCase()}`;
  const isNumeric = (x: number): boolean => rows.every((row) => typeof row[x] !== "string");
  const isLong = names.length === 2 && !isNumeric(1);
  if (names.length === 0 || !names.every((_, x) => isNumeric(x + 1) || (isLong && x === 0)))
    throw new Error(`Select a column of labels, and then columns of numbers. This gives ${columns.join(", ")}.`);
  const textsIn = (x: number): string[] => rows.map((row) => String(row[x] ?? "(empty)"));
  if (!isLong) {
    const series = names.map((name, x) => ({ name, values: rows.map((row) => row[x + 1] as number | null) }));
    return { labels: textsIn(0), series, unit, xLabel, title: names.length === 1 ? title : "" };
  }
  const [xs, groups] = [textsIn(0), textsIn(1)];
  const cells = new Map(rows.map((row, at) => [`${xs[at]}\n${groups[at]}`, row[2] as number | null]));
  if (cells.size < rows.length) throw new Error(`Some rows share a ${xLabel} and a ${names[0]}. Group by both.`);
  const labels = [...new Set(xs)];
  // One series too many is enough for the refusal.
  const series = [...new Set(groups)]
    .slice(0, MAX_SERIES + 1)
    .map((name) => ({ name, values: labels.map((label) => cells.get(`${label}\n${name}`) ?? null) }));
  return { labels, series, unit, xLabel, yLabel: names[1], title };
}

function plotOf({ type, title, unit, x_label, y_label }: Args, data: Data): Plot {
  const { labels, series: all } = data;
  if (!labels.length || !all.length) throw new Error("There is no data. Give labels, and one value for each.");
  if (all.length > MAX_SERIES) throw new Error(`A chart can show at most ${MAX_SERIES} series.`);
  if (labels.length > MAX_LABELS[type]) {
    throw new Error(`A ${type} chart can show at most ${MAX_LABELS[type]} labels. Group or drop the smallest.`);
  }
  for (const one of all) {
    const count = `${labels.length} labels but ${one.values.length} values${one.name && ` in ${one.name}`}`;
    if (one.values.length !== labels.length) throw new Error(`There are ${count}. Give one value for each label.`);
    const values = one.values.map(Number);
    if (type === "pie" && (all.length > 1 || Math.min(...values) < 0 || Math.max(...values) === 0)) {
      throw new Error("A pie needs one series, with no negative value and a total above 0. Use a bar chart.");
    }
  }
  const xs = type === "scatter" ? labels.map(xOf) : labels;
  return {
    type,
    title: title ?? data.title ?? "",
    labels: xs,
    series: all,
    unit: unit ?? data.unit,
    xLabel: x_label ?? data.xLabel,
    yLabel: y_label ?? data.yLabel,
  };
}

function xOf(label: string): number {
  const x = numberIn(label);
  if (typeof x === "number" && Number.isFinite(x)) return x;
  throw new Error(`A scatter chart's labels are its x numbers, and "${label}" is not one. Use a line chart.`);
}

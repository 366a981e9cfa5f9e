import { z } from "zod";
import type { Tool } from "../../src/core/ports/tool.ts";
import { type Accepted, type Item, SETS } from "./items.ts";
import type { Attempt } from "./loop.ts";

export const LOOPS = ["ours", "native", "react"] as const;

export const resultSchema = z.object({
  model: z.string(),
  loop: z.enum(LOOPS),
  set: z.enum(SETS),
  id: z.string(),
  correct: z.boolean(),
  formatFailure: z.boolean(),
  modelCalls: z.number(),
  input: z.number(),
  output: z.number(),
});
export type Result = z.output<typeof resultSchema>;

const CALL_SYNTAX = /<\/?tool_call>|^Action(?: Input)?:|"arguments"\s*:/m;

/** The person got nothing, or a call that was never made. */
export function isFormatFailure({ end, answer }: Attempt): boolean {
  return end === "unusable" || CALL_SYNTAX.test(answer);
}

export function isCorrect(item: Item, attempt: Attempt, tool: Tool): boolean {
  if (isFormatFailure(attempt)) return false;
  if (item.set === "gsm8k") return lastNumber(attempt.answer) === item.number;
  const calls = attempt.calls.filter(({ name }) => name === tool.name);
  if (item.set === "irrelevance") return calls.length === 0 && attempt.answer.trim() !== "";
  const valid = calls.filter(({ args }) => tool.schema.safeParse(args).success);
  return valid.length === 1 && fits(valid[0]?.args ?? {}, item.accepted);
}

function lastNumber(text: string): number {
  const numbers = text.replace(/(?<=\d),(?=\d{3})/g, "").match(/(?<![\w)])-?\d+(?:\.\d+)?|\d+(?:\.\d+)?/g);
  return Number(numbers?.at(-1));
}

/** BFCL's rule: no argument beyond the expected ones, and each has an accepted value or may be left out. */
function fits(args: object, accepted: Accepted): boolean {
  const given = new Map(Object.entries(args));
  return [...given.keys(), ...Object.keys(accepted)].every((name) =>
    accepted[name]?.some((option) => (given.has(name) ? matches(given.get(name), option) : option === "")),
  );
}

function matches(value: unknown, option: unknown): boolean {
  if (typeof value === "string" && typeof option === "string") return plain(value) === plain(option);
  if (Array.isArray(value) && Array.isArray(option))
    return value.length === option.length && value.every((element, index) => matches(element, option[index]));
  if (isObject(value) && isObject(option)) return fits(value, option as Accepted);
  return value === option;
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/[ ,./_*^-]/g, "")
    .replaceAll("'", '"');
}

/** The 95% Wilson interval of a proportion. */
export function wilson(hits: number, count: number): [low: number, high: number] {
  const Z = 1.96;
  const centre = hits + Z ** 2 / 2;
  const margin = Z * Math.sqrt((hits * (count - hits)) / count + Z ** 2 / 4);
  return [Math.max(0, centre - margin) / (count + Z ** 2), (centre + margin) / (count + Z ** 2)];
}

/** Counts only the items that every loop has run, so that a partial run compares like with like. */
export function table(results: Result[]): string {
  const loops = LOOPS.filter((name) => results.some(({ loop }) => loop === name));
  const complete = results.filter(({ id }) => results.filter((other) => other.id === id).length >= loops.length);
  const rows = [...SETS, "all"].flatMap((set) =>
    loops.flatMap((loop) => {
      const group = complete.filter((result) => result.loop === loop && (set === "all" || result.set === set));
      return group.length > 0 ? [[set, loop, ...figures(group)]] : [];
    }),
  );
  const head = ["Set", "Loop", "Correct", "95% interval", "Format failures", "Model calls", "Tokens in", "Tokens out"];
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function figures(group: Result[]): (string | number)[] {
  const count = group.length;
  const sum = (field: keyof Result): number => group.reduce((total, result) => total + Number(result[field]), 0);
  const percent = (share: number): number => Math.round(100 * share);
  return [
    `${sum("correct")}/${count} (${percent(sum("correct") / count)}%)`,
    `${wilson(sum("correct"), count).map(percent).join("–")}%`,
    sum("formatFailure"),
    (sum("modelCalls") / count).toFixed(2),
    Math.round(sum("input") / count),
    Math.round(sum("output") / count),
  ];
}

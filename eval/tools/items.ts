import { join } from "node:path";
import { z } from "zod";
import { UserError } from "../../src/core/errors.ts";
import type { ToolSpec } from "../../src/core/messages.ts";
import { readRows } from "../rows.ts";

export const SETS = ["gsm8k", "simple", "irrelevance"] as const;

/** For each argument, the values that count as right. An empty string means that it may be left out. */
export type Accepted = Record<string, unknown[]>;

export type Item = { id: string; question: string } & (
  | { set: "gsm8k"; number: number }
  | { set: "simple"; spec: ToolSpec; accepted: Accepted }
  | { set: "irrelevance"; spec: ToolSpec }
);

const JSON_TYPES: Record<string, string | undefined> = { dict: "object", float: "number", tuple: "array" };

const gsm8kRow = z.object({ question: z.string(), answer: z.string().regex(/#### -?[\d,.]+$/) });
const bfclRow = z.object({
  id: z.string(),
  question: z.tuple([z.array(z.object({ content: z.string() }))]),
  function: z.tuple([z.object({ name: z.string(), description: z.string(), parameters: z.looseObject({}) })]),
});
const answerRow = z.object({
  id: z.string(),
  ground_truth: z.tuple([z.record(z.string(), z.record(z.string(), z.array(z.unknown())))]),
});

/** BFCL writes Python's types, and dots in names, which most providers refuse. */
function fromBfcl(row: z.output<typeof bfclRow>): { id: string; question: string; spec: ToolSpec } {
  const [{ name, description, parameters }] = row.function;
  const converted = JSON.parse(JSON.stringify(parameters), (key, value) => {
    if (key !== "type" || typeof value !== "string") return value;
    return value === "any" ? undefined : (JSON_TYPES[value] ?? value);
  });
  return {
    id: row.id,
    question: row.question[0].map(({ content }) => content).join("\n"),
    spec: { name: name.replaceAll(".", "_"), description, parameters: converted },
  };
}

/** Each set's items, in the order of its file. */
export function loadSets(folder: string): Item[][] {
  const gsm8k = readRows(join(folder, "gsm8k.jsonl"), gsm8kRow).map(({ question, answer }, index): Item => {
    const number = Number(answer.slice(answer.lastIndexOf(" ")).replaceAll(",", ""));
    return { set: "gsm8k", id: `gsm8k_${index}`, question, number };
  });
  const answers = readRows(join(folder, "bfcl-simple-answers.jsonl"), answerRow);
  const simple = readRows(join(folder, "bfcl-simple.jsonl"), bfclRow).map((row): Item => {
    const [accepted] = Object.values(answers.find(({ id }) => id === row.id)?.ground_truth[0] ?? {});
    if (!accepted) throw new UserError(`bfcl-simple-answers.jsonl has no answer for ${row.id}.`);
    return { set: "simple", ...fromBfcl(row), accepted };
  });
  const irrelevance = readRows(join(folder, "bfcl-irrelevance.jsonl"), bfclRow);
  return [gsm8k, simple, irrelevance.map((row) => ({ set: "irrelevance", ...fromBfcl(row) }))];
}

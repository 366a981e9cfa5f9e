import { z } from "zod";
import { number } from "./fields.ts";

const size = number.pipe(z.number().positive().max(10_000));
const coordinate = number.pipe(z.number().min(-10_000).max(10_000));
const pair = z.preprocess(
  (point) => (point instanceof Object && "x" in point && "y" in point ? [point.x, point.y] : point),
  z.tuple([coordinate, coordinate], "Write a point as [x, y]."),
);
const points = (least: number, most: number): z.ZodType<[number, number][]> => z.array(pair).min(least).max(most);
const style = {
  color: z.string().max(50).optional(),
  alpha: number.pipe(z.number().min(0).max(1)).optional(),
  fill: z.boolean("Write true or false, and put the colour in color.").optional(),
  width: size.optional(),
  polar: z.boolean().optional(),
};

/** Strict, because a misspelt field would silently draw something else. */
const operation = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("pixel"), points: points(1, 500), ...style }),
  z.strictObject({ type: z.literal("line"), points: points(2, 500), ...style }),
  z.strictObject({ type: z.literal("rect"), points: points(2, 2), ...style }),
  z.strictObject({ type: z.literal("circle"), points: points(1, 1), size, ...style }),
  z.strictObject({ type: z.literal("bezier"), points: points(3, 4), ...style }),
  z.strictObject({ type: z.literal("blob"), points: points(3, 500), ...style }),
  z.strictObject({
    type: z.literal("text"),
    points: points(1, 1),
    text: z.string().min(1).max(500),
    size: size.optional(),
    ...style,
  }),
]);

export type Operation = z.output<typeof operation>;

/** What the model is shown: one flat shape costs far fewer tokens than the union above. */
export const shownOperation = z.unknown().meta({
  type: "object",
  properties: {
    type: { type: "string", enum: operation.options.map(({ shape }) => shape.type.value) },
    points: { type: "array", items: { type: "array", items: { type: "number" } } },
    ...Object.fromEntries(
      Object.entries({
        size: "number",
        text: "string",
        color: "string",
        alpha: "number",
        fill: "boolean",
        width: "number",
        polar: "boolean",
      }).map(([name, type]) => [name, { type }]),
    ),
  },
  required: ["type", "points"],
});

export function refusal(index: number, problem: string): Error {
  return new Error(`Nothing was drawn. operations[${index}] is wrong: ${problem}`);
}

export function parseOperation(given: unknown, index: number): Operation {
  const parsed = operation.safeParse(given);
  if (parsed.success) return parsed.data;
  throw refusal(
    index,
    parsed.error.issues
      .slice(0, 3)
      .map(({ path, message }) => [...path.slice(0, 1), message].join(": "))
      .join("; "),
  );
}

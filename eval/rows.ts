import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import { messageOf, UserError } from "../src/core/errors.ts";

/** A JSON Lines file. */
export function readRows<Row>(path: string, schema: z.ZodType<Row>): Row[] {
  if (!existsSync(path)) throw new UserError(`${path} is missing. docs/evaluation.md says where to get it.`);
  const lines = new TextDecoder().decode(readFileSync(path)).split("\n");
  return lines.flatMap((line, index) => {
    try {
      return line.trim() ? [schema.parse(JSON.parse(line))] : [];
    } catch (error) {
      const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
      throw new UserError(`Line ${index + 1} of ${path} cannot be read: ${reason}`);
    }
  });
}

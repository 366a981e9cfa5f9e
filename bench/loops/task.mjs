// What every loop is given.
import { randomBytes } from "node:crypto";

export const RESULT_BYTES = 500;
export const DESCRIPTION = "Look up a record.";

export const lookup = ({ n }) => `Record ${n}:`.padEnd(RESULT_BYTES, " the tide turns twice a day");

/** The scripted model reads its script from the question. */
export function task({ steps, delay = 0, words = 1 }) {
  const id = randomBytes(6).toString("hex");
  return { id, text: `Task ${id}: ${steps} steps of ${delay} ms, then ${words} words.` };
}

import { type Edit, edited, proseOf } from "./syntax.ts";

const MARKS = ["unverified", "quote not found", "not found in the source"] as const;
export const MARK = new RegExp(String.raw` \(⚠️ (?:${MARKS.join("|")})\)`, "g");

export interface Flaw {
  /** Where its mark goes. */
  at: number;
  mark: (typeof MARKS)[number];
  /** For the model. */
  problem: string;
}

/** One mark a place. */
export function marksFor(flaws: Flaw[]): Edit[] {
  return [...new Map(flaws.map(({ at, mark }) => [at, { start: at, end: at, text: ` (⚠️ ${mark})` }])).values()];
}

/** A text that was checked before is checked afresh. */
export function unmarked(text: string): string {
  const marks = [...proseOf(text).matchAll(MARK)];
  return edited(
    text,
    marks.map(({ 0: mark, index }) => ({ start: index, end: index + mark.length, text: "" })),
  );
}

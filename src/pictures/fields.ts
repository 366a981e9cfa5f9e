import { z } from "zod";

/** 1,200 and 1.200 mean different numbers in different countries, so only the second, which is JSON, is read. */
const DIGITS = /^\s*[$€£¥]?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s?%?\s*$/i;

export function numberIn(value: unknown): unknown {
  const digits = typeof value === "string" && DIGITS.exec(value.replace("−", "-"))?.[1];
  return digits ? Number(digits) : value;
}

/** Models often quote their numbers. */
export const number = z.preprocess(numberIn, z.number("Write a plain number, such as 1234.5."));

export function fileName(title: string, fallback: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [fallback];
  return `${[...words.join("-")].slice(0, 50).join("")}.png`;
}

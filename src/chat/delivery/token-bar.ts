import type { Prompt } from "../../core/prompt/prompt.ts";
import { tokensIn, tokensOf } from "../../core/tokens.ts";

const WIDTH = 20;

/** A request's tokens by part, in coloured squares that every platform shows. `reported` is the provider's total. */
export function tokenBar({ request, window }: Prompt, reported?: number): string {
  const byRole = (role: string): number => tokensOf(request.messages.filter((message) => message.role === role));
  const parts = [
    { name: "system", square: "🟪", tokens: tokensIn(request.system) },
    { name: "tools", square: "🟧", tokens: tokensOf(request.tools) },
    { name: "user", square: "🟦", tokens: byRole("user") },
    { name: "assistant", square: "🟩", tokens: byRole("assistant") },
    { name: "results", square: "🟨", tokens: byRole("tool") },
  ];
  const estimate = parts.reduce((sum, { tokens }) => sum + tokens, 0);
  const total = reported || estimate;
  const share = (tokens: number): number => tokens / estimate;
  return [
    parts.map(({ square, tokens }) => square.repeat(tokens && Math.max(1, Math.round(share(tokens) * WIDTH)))).join(""),
    parts.map(({ name, square, tokens }) => `${square} ${name} ${Math.round(share(tokens) * total)}`).join("  "),
    `${reported ? "" : "About "}${total} tokens, ${Math.round((100 * total) / window)}% of a window of ${window}. The parts are estimates.`,
  ].join("\n");
}

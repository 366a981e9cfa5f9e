import colors from "picocolors";
import { isContained } from "../../core/loop/calls.ts";
import type { ApprovalRequest, Verdict } from "../../core/thread/events.ts";
import { conditionsOf, spelledOut } from "../delivery/render.ts";
import { indent } from "./platform.ts";
import { readable } from "./screen.ts";

/** What is printed of a request, and the prompt that follows it. */
export function questionOf(request: ApprovalRequest): { text: string; prompt: string } {
  if (request.confirms) return { text: colors.yellow(readable(request.command)), prompt: colors.yellow("[y/N] ") };
  const heading = colors.yellow(`Run this? (${conditionsOf(request).replaceAll("**", "")})`);
  return {
    text: `${heading}\n${colors.bold(indent(spelledOut(request.command)))}`,
    prompt: colors.yellow(`Approve? [y/N] ${isContained(request) ? colors.dim("(a: all such in this run) ") : ""}`),
  };
}

export function verdictOf(request: ApprovalRequest, answer: string): Verdict {
  if (/^a(ll)?$/i.test(answer.trim()) && !request.confirms && isContained(request)) return "all";
  return /^y(es)?$/i.test(answer.trim()) ? "approved" : "denied";
}

import { type Budget, is } from "./events.ts";
import type { Run } from "./state.ts";

const UNITS: Record<keyof Budget, string> = {
  dollars: "",
  tokens: " tokens",
  cycles: " cycles",
  toolCalls: " tool calls",
  minutes: " minutes",
};

export function amount(kind: keyof Budget, value: number): string {
  return kind === "dollars" ? `$${value.toFixed(value < 1 ? 4 : 2)}` : `${Math.ceil(value)}${UNITS[kind]}`;
}

export function usedOf({ spent, log }: Run, kind: keyof Budget): number {
  if (kind === "cycles") return log.findLast(is("cycle"))?.number ?? 0;
  if (kind === "tokens") return spent.input + spent.output;
  return { dollars: spent.cost, toolCalls: spent.toolCalls, minutes: spent.ms / 60_000 }[kind];
}

/** Says which of these parts of the run's budget is spent, if one is. */
export function overRunBudget(run: Run, kinds: (keyof Budget)[]): string | undefined {
  const kind = kinds.find((one) => run.budget.limits[one] > 0 && usedOf(run, one) >= run.budget.limits[one]);
  return kind && `This run has used its budget of ${amount(kind, run.budget.limits[kind])}.`;
}

/** The limits of a run that is resumed after a pause: its original budget again, on top of what it has spent. */
export function extended(run: Run): Budget {
  const more = (kind: keyof Budget): number => run.budget.granted[kind] && run.budget.granted[kind] + usedOf(run, kind);
  const [dollars, tokens, cycles] = [more("dollars"), more("tokens"), more("cycles")];
  return { dollars, tokens, cycles, toolCalls: more("toolCalls"), minutes: more("minutes") };
}

/** Such as "8 cycles, $1.98", for the parts of these kinds that have a limit. */
export function budgetLeft(
  run: Run,
  kinds: (keyof Budget)[] = [...(run.traits.budget ?? []), "dollars", "tokens"],
): string {
  const left = (kind: keyof Budget): string => amount(kind, Math.max(run.budget.limits[kind] - usedOf(run, kind), 0));
  return kinds
    .filter((kind) => run.budget.limits[kind] > 0)
    .map(left)
    .join(", ");
}

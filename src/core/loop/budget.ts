import type { Journal } from "../ports/store.ts";
import { type Budget, is, type Payer } from "../thread/events.ts";
import type { Run } from "../thread/state.ts";

const DAY_MS = 86_400_000;

/** What each person and each channel may spend in a UTC day. Zero means no limit. */
export type DailyBudgets = Record<keyof Payer, Pick<Budget, "dollars" | "tokens">>;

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

export function usedOf({ spent, log, elapsedMs }: Run, kind: keyof Budget): number {
  if (kind === "cycles") return log.findLast(is("cycle"))?.number ?? 0;
  if (kind === "tokens") return spent.input + spent.output;
  return { dollars: spent.cost, toolCalls: spent.toolCalls, minutes: elapsedMs / 60_000 }[kind];
}

/** Says which of these parts of the run's budget is spent, if one is. */
export function overRunBudget(run: Run, kinds: (keyof Budget)[]): string | undefined {
  const kind = kinds.find((one) => run.budget[one] > 0 && usedOf(run, one) >= run.budget[one]);
  return kind && `This run has used its budget of ${amount(kind, run.budget[kind])}.`;
}

/** An extension is the original budget once more, counted from what has been spent. */
export function extended(run: Run): Budget {
  const more = (kind: keyof Budget): number => run.grant[kind] && run.grant[kind] + usedOf(run, kind);
  const [dollars, tokens, cycles] = [more("dollars"), more("tokens"), more("cycles")];
  return { dollars, tokens, cycles, toolCalls: more("toolCalls"), minutes: more("minutes") };
}

/** Says which daily budget is spent and when it returns, if one is. */
export async function overDailyBudget(
  journal: Journal,
  daily: DailyBudgets,
  payer: Payer,
): Promise<string | undefined> {
  const sinceMidnight = Date.now() % DAY_MS;
  for (const whose of ["person", "channel"] as const) {
    const limits = daily[whose];
    if (!limits.dollars && !limits.tokens) continue;
    const used = await journal.spentSince(whose, payer[whose], Date.now() - sinceMidnight);
    const kind = (["dollars", "tokens"] as const).find((one) => limits[one] > 0 && used[one] >= limits[one]);
    if (!kind) continue;
    const hours = Math.ceil((DAY_MS - sinceMidnight) / 3_600_000);
    return `The daily budget of ${amount(kind, limits[kind])} for one ${whose} is spent. It returns at 00:00 UTC, within ${hours} h.`;
  }
  return undefined;
}

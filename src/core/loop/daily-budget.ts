import type { Usage } from "../messages.ts";
import type { DailyBudgets } from "../ports/services.ts";
import type { Journal } from "../ports/store.ts";
import { amount } from "../thread/budget.ts";
import type { Payer } from "../thread/events.ts";
import type { ThreadState } from "../thread/state.ts";

const DAY_MS = 86_400_000;

export function payerOf({ run, place }: ThreadState): Payer {
  return { person: run?.owner.id ?? "", channel: place?.channel ?? "" };
}

/** Says which daily budget is spent and when it returns, if one is. */
export async function overDailyBudget(
  journal: Journal,
  daily: DailyBudgets,
  payer: Payer,
  unjournalled: Usage = { input: 0, output: 0 },
): Promise<string | undefined> {
  const sinceMidnight = Date.now() % DAY_MS;
  for (const whose of ["person", "channel"] as const) {
    const limits = daily[whose];
    if (!limits.dollars && !limits.tokens) continue;
    const { dollars, tokens } = await journal.spentSince(whose, payer[whose], Date.now() - sinceMidnight);
    const { input, output, cost = 0 } = unjournalled;
    const used = { dollars: dollars + cost, tokens: tokens + input + output };
    const kind = (["dollars", "tokens"] as const).find((one) => limits[one] > 0 && used[one] >= limits[one]);
    if (!kind) continue;
    const hours = Math.ceil((DAY_MS - sinceMidnight) / 3_600_000);
    return `The daily budget of ${amount(kind, limits[kind])} for one ${whose} is spent. It returns at 00:00 UTC, within ${hours} h.`;
  }
  return undefined;
}

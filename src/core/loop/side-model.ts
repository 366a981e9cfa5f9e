import { UserError } from "../errors.ts";
import { sumOf, type Usage } from "../messages.ts";
import type { Model, SideModel } from "../ports/model.ts";
import { configOf, type Services } from "../ports/services.ts";
import { overRunBudget } from "../thread/budget.ts";
import type { Payer } from "../thread/events.ts";
import type { ThreadState } from "../thread/state.ts";
import { overDailyBudget } from "./daily-budget.ts";

/** The caller journals its `usage`. A state with a run holds the calls to that run's budget too. */
export function sideModel(services: Services, state: ThreadState, payer: Payer, signal: AbortSignal): SideModel {
  const { run } = state;
  const model = (): Model => services.models(run?.recovery.fallback ?? configOf(services, state).model);
  let usage: Usage | undefined;
  return {
    get usage() {
      return usage;
    },
    profile: () => model().profile(),
    async ask(text, request) {
      const spent =
        (run && overRunBudget(run, ["dollars", "tokens"])) ||
        (await overDailyBudget(services.journal, services.daily, payer, usage));
      if (spent) throw new UserError(spent);
      const messages = [{ role: "user", text: services.redact(text) } as const];
      const reply = await model().complete({ ...request, thread: state.id, messages, tools: [] }, signal);
      usage = sumOf(usage, reply.usage);
      return reply;
    },
  };
}

import { UserError } from "../../core/errors.ts";
import { threadIdOf } from "../../core/thread/place.ts";
import type { Invocation } from "../platform.ts";
import { personOf } from "./access.ts";
import { type Command, type CommandResult, usageOf } from "./command.ts";
import type { Desk } from "./services.ts";

/** Runs a command on the thread at `place`. Gives nothing when this use was already handled. */
export async function runCommand(
  desk: Desk,
  command: Command,
  { id, argument, caller, place }: Pick<Invocation, "id" | "argument" | "caller" | "place">,
): Promise<CommandResult | undefined> {
  const state = await desk.threads.current(threadIdOf(place));
  if (await desk.journal.holds(state.id, id)) return undefined;
  const by = personOf(caller);
  const result: CommandResult =
    command.run && (argument || !command.argument?.required)
      ? await explained(desk, async () => command.run?.({ desk, state, place, caller, argument }) ?? { text: "" })
      : { text: `That needs more: \`/${usageOf(command)}\`` };
  const paid = result.usage && { usage: result.usage, payer: { person: by.id, channel: place.channel } };
  const events = [{ type: "command", id, place, name: command.name, by, ...paid } as const, ...(result.events ?? [])];
  return (await desk.journal.append(state.id, events, id)) ? result : undefined;
}

async function explained({ agent }: Desk, run: () => Promise<CommandResult>): Promise<CommandResult> {
  try {
    return await run();
  } catch (error) {
    // A model's failure quotes its provider.
    if (error instanceof UserError) return { text: agent.scrub(error.message) };
    throw error;
  }
}

import { once } from "node:events";
import { runBot } from "../runtime/bot.ts";
import type { Role } from "../runtime/scheduler.ts";
import type { Settings } from "../settings/index.ts";

/** Runs the bot until it is told to stop. A second signal does not wait for it to drain. */
export async function start(settings: Settings, role?: Role): Promise<void> {
  const signalled = (): Promise<unknown> => Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const bot = await runBot(settings, role);
  // A displaced bot has already logged why. It leaves at once, so that it cannot post beside the other.
  await Promise.race([signalled(), bot.displaced.then(() => process.exit(1))]);
  await Promise.race([bot.stop(), signalled()]);
}

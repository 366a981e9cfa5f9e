import { once } from "node:events";
import { runBot } from "../runtime/bot.ts";
import type { Role } from "../runtime/scheduler.ts";
import type { Settings } from "../settings/index.ts";

/** Runs the bot until it is told to stop. A second signal does not wait for it to drain. */
export async function start(settings: Settings, role?: Role): Promise<void> {
  const signalled = (): Promise<NodeJS.Signals[]> => Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  // Listening from the first, it cannot miss a signal that follows "ready". One during start-up ends it as usual.
  let isReady = false;
  const told = signalled().then(([signal]) => isReady || process.kill(process.pid, signal));
  const bot = await runBot(settings, role);
  isReady = true;
  // A displaced bot has already logged why. It leaves at once, so that it cannot post beside the other.
  await Promise.race([told, bot.displaced.then(() => process.exit(1))]);
  await Promise.race([bot.stop(), signalled()]);
}

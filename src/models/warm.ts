import type { Log } from "../core/ports/store.ts";
import type { Settings } from "../settings/index.ts";
import { parseModelName } from "../settings/model-names.ts";
import { endpointOf } from "./endpoint.ts";

/** This is well within the keep-alive that we ask for, so the model stays loaded until soon after this process ends. */
const RELOAD_MS = 10 * 60_000;

/** Loads a local model in the background and keeps it loaded, so that no question waits for that. */
export function keepWarm(name: string, settings: Settings, log: Log): void {
  if (parseModelName(name).provider !== "ollama") return;
  async function load(): Promise<void> {
    try {
      const adapter = (await import("./providers/ollama.ts")).createAdapter(endpointOf(name, settings), settings);
      const signal = AbortSignal.timeout(RELOAD_MS);
      await adapter.load?.(await adapter.profile(signal), signal);
    } catch (err) {
      // The next question meets the same failure, and its thread is told the fix.
      log.debug({ model: name, err }, "could not load the model");
    }
  }
  void load();
  setInterval(load, RELOAD_MS).unref();
}

import { Ollama } from "ollama";
import type { Settings } from "../settings/index.ts";
import { withProgress } from "./terminal.ts";

/** Ollama names the size only once the pull is under way. The first layer is the weights, and the rest are tiny. */
export async function pull(settings: Settings, model: string): Promise<void> {
  const stream = await new Ollama({ host: settings.OLLAMA_HOST }).pull({ model, stream: true });
  const updates = stream[Symbol.asyncIterator]();
  for await (const first of updates) {
    if (!first.total) continue;
    await withProgress(`Downloading ${model}`, first.total, async (report) => {
      for await (const { digest, completed } of updates) if (digest === first.digest) report(completed ?? 0);
    });
  }
}

import { ModelError } from "../../core/ports/model.ts";
import type { Settings } from "../../settings/index.ts";
import type { Adapter, Body, Output } from "../adapter.ts";

/** One try, under the two timeouts. A timeout is a ModelError, which is not retried: people have waited enough. */
export async function sendWithTimeouts(
  name: string,
  adapter: Adapter,
  body: Body,
  settings: Settings,
  signal: AbortSignal,
  onText: (piece: string) => void,
): Promise<Output> {
  const attempt = new AbortController();
  const cancel = (): void => attempt.abort(signal.reason);

  function limit(setting: "MODEL_FIRST_TOKEN_SECONDS" | "MODEL_IDLE_SECONDS", what: string): NodeJS.Timeout {
    const message = `The model ${name} ${what} for ${settings[setting]} seconds. Ask again, or raise ${setting}.`;
    return setTimeout(() => attempt.abort(new ModelError("temporary", message)), settings[setting] * 1000);
  }

  signal.throwIfAborted();
  signal.addEventListener("abort", cancel);
  const first = limit("MODEL_FIRST_TOKEN_SECONDS", "sent nothing");
  let idle: NodeJS.Timeout | undefined;
  try {
    const output = await adapter.send(body, attempt.signal, (text) => {
      attempt.signal.throwIfAborted();
      clearTimeout(first);
      idle = idle?.refresh() ?? limit("MODEL_IDLE_SECONDS", "fell silent mid-reply");
      if (text) onText(text);
    });
    // The SDKs end a cancelled or broken stream as if it were whole.
    attempt.signal.throwIfAborted();
    if (!output.end) throw new Error("the reply ended before it was complete");
    return output;
  } catch (error) {
    // Only closing the connection stops the server generating.
    attempt.abort(error);
    throw attempt.signal.reason;
  } finally {
    clearTimeout(first);
    clearTimeout(idle);
    signal.removeEventListener("abort", cancel);
  }
}

import { ModelError } from "../../core/ports/model.ts";
import type { Settings } from "../../settings/index.ts";
import type { Adapter, Body, Output } from "../adapter.ts";

/** No model writes more than its window holds, or more than about 128,000 tokens, unless it is in a loop. */
const LONGEST_REPLY = { charactersPerToken: 8, atLeast: 128_000, atMost: 640_000 };
/** Of a reply that did not end, only the start is worth reading. */
const KEPT_CHARACTERS = 4000;
const ENDLESS = "Your reply went on without end, so it was cut off and nothing ran. Reply again, briefly.";

/**
 * Makes one try, and ends it if the model falls silent or never stops. A timeout is thrown as a ModelError, which is
 * not retried, because people have waited long enough.
 */
export async function sendWithLimits(
  adapter: Adapter,
  body: Body,
  { name, settings, window }: { name: string; settings: Settings; window: number },
  signal: AbortSignal,
  onText: (piece: string) => void,
): Promise<Output> {
  const { charactersPerToken, atLeast, atMost } = LONGEST_REPLY;
  const longest = Math.min(Math.max(window * charactersPerToken, atLeast), atMost);
  const idleSetting = adapter.buffersCalls && body.tools ? "MODEL_FIRST_TOKEN_SECONDS" : "MODEL_IDLE_SECONDS";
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
  let start = "";
  let written = 0;
  try {
    const output = await adapter.send(body, attempt.signal, (text, hidden = "") => {
      attempt.signal.throwIfAborted();
      clearTimeout(first);
      idle = idle?.refresh() ?? limit(idleSetting, "fell silent mid-reply");
      written += text.length + hidden.length || 1;
      if (written > longest) throw new Error("the reply does not end");
      if (start.length < KEPT_CHARACTERS) start += text;
      if (text) onText(text);
    });
    // The SDKs end a cancelled or broken stream as if it were whole.
    attempt.signal.throwIfAborted();
    if (!output.end) throw new Error("the reply ended before it was complete");
    return output;
  } catch (error) {
    // Only closing the connection stops the server generating.
    attempt.abort(error);
    if (written > longest) return endless(start, written);
    throw attempt.signal.reason;
  } finally {
    clearTimeout(first);
    clearTimeout(idle);
    signal.removeEventListener("abort", cancel);
  }
}

function endless(start: string, written: number): Output {
  const text = start.slice(0, KEPT_CHARACTERS).replace(/\p{Surrogate}$/u, "");
  const problem = text.trim() ? undefined : { correction: ENDLESS };
  return { text, reasoning: "", calls: [], end: "length", problem, discarded: written - text.length };
}

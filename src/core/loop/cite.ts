import { redacted } from "../parts.ts";
import type { Services } from "../ports/services.ts";
import { keyOfText, putText } from "../ports/texts.ts";
import type { ToolContext } from "../ports/tool.ts";
import type { EventOf } from "../thread/events.ts";
import { linkKey } from "../thread/links.ts";
import type { ThreadState } from "../thread/state.ts";

/** Numbers the sources of one step, whose calls may run side by side. The caller journals `events` with the step. */
export function citing(
  { records, redact }: Pick<Services, "records" | "redact">,
  state: ThreadState,
): { cite(source: Parameters<ToolContext["cite"]>[0], tool?: string): Promise<number>; events: EventOf<"source">[] } {
  const events: EventOf<"source">[] = [];
  return {
    events,
    async cite({ address, title, text, rest = [], date, snippet, message }, tool) {
      const parts = await redacted([text, ...rest], redact);
      const key = await keyOfText(state.id, parts);
      const wanted = linkKey(address);
      const known = state.sources.find((source) => linkKey(source.address) === wanted);
      if (known?.keys.includes(key)) return known.number;
      await putText(records, key, parts);
      const number =
        (known ?? events.find((event) => linkKey(event.address) === wanted))?.number ??
        Math.max(state.sources.length, ...events.map((event) => event.number)) + 1;
      events.push({ type: "source", number, address, title, key, date, tool, snippet, message });
      return number;
    },
  };
}

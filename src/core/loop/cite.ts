import type { Services } from "../ports/services.ts";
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
    async cite({ address, title, text, date, snippet, message }, tool) {
      const digest = await crypto.subtle.digest("SHA-256", Buffer.from(text));
      const key = `${state.id}:source:${Buffer.from(digest).toString("hex", 0, 10)}`;
      const wanted = linkKey(address);
      const known = state.sources.find((source) => linkKey(source.address) === wanted);
      if (known?.keys.includes(key)) return known.number;
      await records.set(key, redact(text));
      const number =
        (known ?? events.find((event) => linkKey(event.address) === wanted))?.number ??
        Math.max(state.sources.length, ...events.map((event) => event.number)) + 1;
      events.push({ type: "source", number, address, title, key, date, tool, snippet, message });
      return number;
    },
  };
}

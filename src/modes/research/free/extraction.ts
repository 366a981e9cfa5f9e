import { z } from "zod";
import { record, type Step } from "../../../core/ports/step.ts";
import { type DriverEvent, is } from "../../../core/thread/events.ts";
import type { RunningState } from "../../../core/thread/state.ts";
import { head } from "../../../core/tokens.ts";
import { jsonIn, optional } from "../../judgement.ts";

const MOST = 3;
const factsSchema = z.object({
  facts: z.array(z.object({ source: z.number(), quote: z.string(), claim: z.string() })),
});
const { $schema: _, ...SCHEMA } = z.toJSONSchema(factsSchema);

/**
 * A small model reads and then forgets to record. So a cycle that read something and recorded nothing is asked for its
 * facts under a schema, and they go through `record_finding` like any other. A scheduled run is not asked,
 * because it may well have no news.
 */
export function extraction({ run, seq }: RunningState, cycle: DriverEvent[]): Step | undefined {
  const last = cycle.at(-1);
  if (last?.type === "reply" && last.purpose === "extract") {
    const facts = jsonIn(last, factsSchema)?.facts ?? [];
    const calls = facts.slice(0, MOST).map(({ claim, source, quote }, index) => ({
      id: `fact_${seq}_${index}`,
      name: "record_finding",
      args: { claim, source, quote },
    }));
    return calls.length > 0 ? record({ type: "calls", text: "", calls }) : undefined;
  }
  const read = cycle.filter(is("result")).some(({ origin }) => origin === "web");
  const tried = cycle.filter(is("reply")).some(({ purpose }) => purpose === "extract");
  if (!read || tried || cycle.some(is("finding")) || run.message === undefined) return undefined;
  const instruction = `List up to ${MOST} new facts from the sources above that bear on the goal: ${head(run.task, 100)}\nReply with JSON only: {"facts": [{"source": its number, "quote": "a sentence copied exactly from it", "claim": "the fact"}]}`;
  return { do: "model", purpose: "extract", instruction, schema: SCHEMA, unstreamed: true, read: optional };
}

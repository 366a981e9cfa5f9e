// Takes the copies of an erased text out of what the bot has written since.
import { giveWay } from "../../core/pace.ts";
import { GONE } from "../../core/thread/events.ts";

/** A shorter text, such as "yes", would be found where it was never copied. */
const SHORTEST = 12;
export const CHARACTERS_TRACED = 200_000;
/** These fields name things. The others may hold prose. */
const NAMES = new Set(["type", "id", "callId", "key", "name", "mode", "model", "purpose", "group", "place", "payer"]);
/** A tool lists each source on lines of its own, the first of which opens with its number. */
const LISTED = /^\[(\d+)\] [\s\S]*?(?=^\[\d+\] |$(?![\s\S]))/gm;

export interface Traces {
  /** What takes the place of each text. */
  texts: Map<string, string>;
  /** The numbers of the sources that are gone. */
  sources: Set<number>;
}

/** An edit's new words take the place of its old ones. Of a deleted text, each sentence is looked for too. */
export function addTrace({ texts }: Traces, old: string, now?: string): void {
  const pieces = now === undefined ? [old, ...old.split(/\n|(?<=[.!?])\s/)] : now.includes(old) ? [] : [old];
  for (const piece of pieces) if (piece.trim().length >= SHORTEST) texts.set(piece.trim(), now ?? GONE);
}

/** A file may have any number of sentences, so only those that stand in the given JSON are looked for. */
export async function addCopies(traces: Traces, text: string, json: string): Promise<void> {
  const all: Traces = { texts: new Map(), sources: traces.sources };
  addTrace(all, text);
  for (const piece of (await tracesIn(json, all, inJson)).texts.keys()) traces.texts.set(piece, GONE);
}

/** Only the traces that stand in a text, as `spelled` there. There may be thousands, of which few do. */
export async function tracesIn(
  text: string,
  { texts, sources }: Traces,
  spelled = (old: string): string => old,
): Promise<Traces> {
  const found = new Map<string, string>();
  for (const [old, now] of texts) {
    if (text.includes(spelled(old))) found.set(old, now);
    await giveWay();
  }
  return { texts: found, sources };
}

export function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

export function scrubbedText(text: string, { texts, sources }: Traces, isListing: boolean): string {
  const listed = isListing
    ? text.replace(LISTED, (entry, number) => (sources.has(Number(number)) ? `[${number}] ${GONE}\n` : entry))
    : text;
  return [...texts].reduce((rest, [old, now]) => rest.replaceAll(old, () => now), listed);
}

/** Works on any event, a mode's too: a quote or an extract of a source that is gone goes with it. */
export function scrubbed<Event extends { type: string }>(event: Event, traces: Traces): Event {
  const isListing = event.type === "result" || event.type === "progress";
  function clean(value: unknown, field = ""): unknown {
    if (NAMES.has(field) || field === "opaque") return value;
    if (typeof value === "string") return scrubbedText(value, traces, isListing);
    if (Array.isArray(value)) return value.map((one) => clean(one));
    if (typeof value !== "object" || value === null) return value;
    const fields = Object.fromEntries(Object.entries(value).map(([name, one]) => [name, clean(one, name)]));
    if (!traces.sources.has(fields.source as number)) return fields;
    return { ...fields, ...("quote" in fields && { quote: GONE }), ...("sentences" in fields && { sentences: [] }) };
  }
  const result = clean(event) as Event;
  // A provider's own copy of a reply is signed, so it cannot be changed, only dropped.
  const opaque = "opaque" in event ? (JSON.stringify(event.opaque) ?? "") : "";
  const isClean =
    JSON.stringify(result) === JSON.stringify(event) &&
    ![...traces.texts.keys()].some((old) => opaque.includes(inJson(old)));
  return isClean ? event : { ...result, opaque: undefined };
}

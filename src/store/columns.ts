import type { Event } from "../core/thread/events.ts";

/** An event's type, id, person, channel, tokens, cost and JSON: the columns that the journal's queries use. */
export function columnsOf(event: Event): unknown[] {
  const payer = "payer" in event ? event.payer : undefined;
  const usage = "usage" in event ? event.usage : undefined;
  const person = event.type === "message" ? event.author.id : event.type === "run" ? event.owner.id : payer?.person;
  const channel = "place" in event ? event.place.channel : payer?.channel;
  const columns = [event.type, "id" in event ? event.id : null, person, channel, usage && usage.input + usage.output];
  return [...columns, usage?.cost, JSON.stringify(event)].map((value) => value ?? null);
}

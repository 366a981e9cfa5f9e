// Texts of any length, kept as records: one for each part.
import { lengthOf } from "../parts.ts";
import type { ThreadId } from "../thread/place.ts";
import type { Records } from "./store.ts";

/** The text itself, or its start and the keys of the texts that follow that. */
type Stored = string | { start: string; keys: string[] };

/** The same text always has the same key, so a thread stores it once. */
export async function keyOfText(thread: ThreadId, parts: string[]): Promise<string> {
  let digest = "";
  for (const part of parts)
    digest = Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(digest + part))).toString("hex", 0, 10);
  return `${thread}:source:${digest}`;
}

export async function putText(records: Records, key: string, parts: string[]): Promise<void> {
  if (parts.length === 1) return void (await records.set(key, parts[0]));
  const keys = parts.map((_, at) => `${key}:${at}`);
  // The list goes first, so that no part is ever stored where `dropText` would not find it.
  await linkText(records, key, "", keys);
  for (const [at, own] of keys.entries()) await records.set(own, parts[at]);
}

/** Stores a text that is `start`, followed by the texts under `keys`. */
export async function linkText(records: Records, key: string, start: string, keys: string[]): Promise<void> {
  await records.set(key, { start, keys } satisfies Stored);
}

/** Gives the parts, until they have `enough` characters. Gives nothing if one of those is no longer stored. */
export async function getText(records: Records, key: string, enough = Infinity): Promise<string[] | undefined> {
  const stored = await records.get<Stored>(key);
  if (typeof stored !== "object") return stored === undefined ? undefined : [stored];
  const parts = [stored.start];
  for (const next of stored.keys) {
    if (lengthOf(parts) >= enough) break;
    const more = await getText(records, next, enough - lengthOf(parts));
    if (!more) return undefined;
    parts.push(...more);
  }
  return parts;
}

/** At most the first `length` characters, as one string. */
export async function startOfText(records: Records, key: string, length: number): Promise<string | undefined> {
  return (await getText(records, key, length))?.join("").slice(0, length);
}

/** Deletes a record, and the texts that it is made of, apart from those that are `kept`. */
export async function dropText(records: Records, key: string, kept: Set<string>): Promise<void> {
  if (kept.has(key)) return;
  const stored = await records.get<{ keys?: string[] }>(key);
  for (const next of stored?.keys ?? []) await dropText(records, next, kept);
  await records.delete(key);
}

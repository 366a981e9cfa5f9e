import { UserError } from "../core/errors.ts";
import { type Note, type Notes, wordsOf } from "../core/ports/notes.ts";
import type { Log } from "../core/ports/store.ts";
import { dayOf } from "../core/thread/byline.ts";
import { locationOf, type Person, type Place, threadIdOf } from "../core/thread/place.ts";
import type { Settings } from "../settings/index.ts";
import { createEmbedder, type Embedder } from "./embeddings.ts";
import { allowedOf, type Privacy, type Reader, scopesOf } from "./privacy.ts";

const KEY_CHARS = 200;
const VALUE_CHARS = 50_000;
const CANDIDATES = 10;
/** This many more notes are fetched than are wanted, since the privacy rule may take some out. */
const SPARE = 40;
const SIMILAR = 0.8;
/** A text whose embedding is further than this from a query's is not a match, however few others there are. */
export const RELATED = 0.2;

export interface Similar {
  note: Note;
  similarity: number;
}

/** Notes as one person in one place may see them. */
export interface Memory extends Pick<Embedder, "reindex" | "close"> {
  /** Stores the note, and then finds its near-duplicates, the closest first. */
  write(place: Place, author: Person, key: string, value: string): Promise<{ note: Note; similar: Similar[] }>;
  /** A place's own note hides a public one with the same key. */
  read(reader: Reader, key: string): Promise<Note | undefined>;
  list(reader: Reader, limit: number): Promise<Note[]>;
  search(reader: Reader, query: string, limit: number): Promise<Note[]>;
  /** Gives the note that was deleted, if there was one. A place deletes only where it writes. */
  delete(reader: Reader, key: string): Promise<Note | undefined>;
}

interface Parts {
  notes: Notes;
  privacy: Privacy;
  settings: Settings;
  log: Log;
}

export function createMemory({ notes, privacy, settings, log }: Parts): Memory {
  const embedder = createEmbedder(notes, textOf, settings, log);
  const shown = (reader: Reader, found: Note[]): Promise<Note[]> =>
    allowedOf(privacy(reader), found, ({ thread }) => locationOf(thread));

  async function similarTo(note: Note, scopes: string[]): Promise<Similar[]> {
    const embedding = await embedder.of(textOf(note));
    if (!embedding) {
      const found = await notes.search(scopes, note.value, CANDIDATES, true);
      return found.map((other) => ({ note: other, similarity: overlap(note, other) }));
    }
    await notes.embed(note, embedding);
    void embedder.reindex();
    return notes.nearest(scopes, embedding, CANDIDATES);
  }

  return {
    reindex: embedder.reindex,
    close: embedder.close,

    async write(place, author, given, value) {
      const [scopes, key] = [scopesOf(place), keyOf(given)];
      if (!key || key.length > KEY_CHARS) throw new UserError(`A key must have 1 to ${KEY_CHARS} characters.`);
      if (!value.trim()) throw new UserError("The value is empty. To remove a note, delete it.");
      if (value.length > VALUE_CHARS * 2 || [...value].length > VALUE_CHARS)
        throw new UserError("A value holds at most 50,000 characters. Split it among several keys.");
      const note = { scope: scopes[0], key, value, author, thread: threadIdOf(place), at: Date.now() };
      await notes.put(note);
      const similar = (await similarTo(note, scopes))
        .filter((other) => other.similarity >= SIMILAR && idOf(other.note) !== idOf(note))
        .sort((one, other) => other.similarity - one.similarity);
      // The note is saved by now, so a platform that does not answer only costs the advice.
      const others = await shown(
        { place, asker: author.id },
        similar.map((other) => other.note),
      ).catch((): Note[] => []);
      return { note, similar: similar.filter((other) => others.includes(other.note)) };
    },

    async read(reader, key) {
      const found = await Promise.all(scopesOf(reader.place).map((scope) => notes.get(scope, keyOf(key))));
      return (
        await shown(
          reader,
          found.flatMap((note) => note ?? []),
        )
      )[0];
    },

    list: async (reader, limit) =>
      (await shown(reader, await notes.list(scopesOf(reader.place), limit + SPARE))).slice(0, limit),

    async search(reader, query, limit) {
      if (!query.trim()) return [];
      const scopes = scopesOf(reader.place);
      const [byWords, embedding] = await Promise.all([notes.search(scopes, query, limit + SPARE), embedder.of(query)]);
      if (embedding) void embedder.reindex();
      const near = embedding ? await notes.nearest(scopes, embedding, limit + SPARE) : [];
      const byMeaning = near.flatMap(({ note, similarity }) => (similarity >= RELATED ? note : []));
      return (await shown(reader, fuse([byWords, byMeaning], idOf))).slice(0, limit);
    },

    async delete(reader, key) {
      const note = await this.read(reader, key);
      if (note && note.scope !== scopesOf(reader.place)[0])
        throw new UserError("That note belongs to the public channels, and can be deleted only from one of them.");
      return note && (await notes.delete(note.scope, note.key)) ? note : undefined;
    },
  };
}

/** A key is one line, however it was typed. */
function keyOf(given: string): string {
  return given
    .normalize()
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, " ")
    .trim();
}

function textOf({ key, value }: Note): string {
  return `${key}: ${value}`;
}

function idOf({ scope, key }: Note): string {
  return `${scope} ${key}`;
}

/** The cosine of two notes' sets of words. A value as short as "yes" means nothing without its key. */
function overlap(...pair: [Note, Note]): number {
  const values = pair.map(({ value }) => new Set(wordsOf(value)));
  const sets = values.every(({ size }) => size >= 4) ? values : pair.map((note) => new Set(wordsOf(textOf(note))));
  const [one, other] = sets as [Set<string>, Set<string>];
  return [...one].filter((word) => other.has(word)).length / Math.sqrt(one.size * other.size);
}

/** Reciprocal rank fusion: an entry that is high in both lists beats one that tops only one of them. */
export function fuse<Entry>(rankings: Entry[][], identify: (entry: Entry) => unknown): Entry[] {
  const scored = new Map<unknown, { entry: Entry; score: number }>();
  for (const [rank, entry] of rankings.flatMap((ranking) => [...ranking.entries()]))
    scored.set(identify(entry), { entry, score: (scored.get(identify(entry))?.score ?? 0) + 1 / (rank + 10) });
  return [...scored.values()].sort((one, other) => other.score - one.score).map(({ entry }) => entry);
}

/** One line of a note's value, from just before the first of the query's words that it has. */
export function previewOf({ value }: Pick<Note, "value">, length: number, query = ""): string {
  const line = value.replace(/\s+/g, " ").trim();
  if (line.length <= length) return line;
  const lower = line.toLowerCase();
  const words = wordsOf(query.slice(0, 500)).sort((one, other) => other.length - one.length);
  const found = words.map((word) => lower.indexOf(word)).find((at) => at >= 0) ?? 0;
  const start = Math.max(0, Math.min(found - Math.floor(length / 4), line.length - length));
  const piece = line.slice(start, start + length).replace(/\p{Cs}/gu, "");
  return `${start > 0 ? "…" : ""}${piece}${start + length < line.length ? "…" : ""}`;
}

export function bylineOf({ author, at }: Note): string {
  return `${author.name}, ${dayOf(at)}`;
}

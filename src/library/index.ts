// The files, pages, findings and reports of every thread, as one person in one place may see them.
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../core/errors.ts";
import { wordsOf } from "../core/ports/notes.ts";
import type { Log } from "../core/ports/store.ts";
import { dayOf } from "../core/thread/byline.ts";
import { type ThreadId, threadIdOf } from "../core/thread/place.ts";
import { createEmbedder } from "../memory/embeddings.ts";
import { fuse, RELATED } from "../memory/index.ts";
import { allowedOf, type Privacy, type Reader, scopesOf } from "../memory/privacy.ts";
import type { Settings } from "../settings/index.ts";
import type { Item, Passage } from "../store/library.ts";
import { queryWords } from "../store/search.ts";
import type { Store } from "../store/store.ts";
import { Indexer } from "./indexer.ts";

export type { Item };

const INDEX_EVERY_MS = 5000;
/** A search waits this long for the index to catch up, and then uses what it has. */
const PATIENCE_MS = 3000;
const CANDIDATES = 100;
const MOST_ITEMS = 10;
const PASSAGES_AN_ITEM = 3;
/** A passage must have half of a query's words, or this many. Words are compared by their first letters. */
const MATCH = { words: 3, letters: 4 };

export interface Found {
  item: Item;
  /** The best first. */
  passages: Passage[];
}

export interface Library {
  /** Gives the best items first. Those of the thread `except` are left out. */
  search(reader: Reader, query: string, except?: ThreadId): Promise<Found[]>;
  /** Gives the latest items first. */
  list(reader: Reader, kind: Item["kind"], limit: number): Promise<Item[]>;
  /** Gives the item that was removed, if the reader could see one. A place removes only where it adds. */
  remove(reader: Reader, id: string): Promise<Item | undefined>;
  /** Drops at once what a thread's rewritten journal no longer has. */
  reindex(thread: ThreadId): Promise<void>;
  /** Keeps the index up to date in the background from now on. */
  start(): void;
  close(): Promise<void>;
}

interface Parts {
  store: Pick<Store, "journal" | "records" | "shelves">;
  privacy: Privacy;
  /** Compares a thread with the platform's, and gives the ids of the messages that turn out to be deleted. */
  recheck(reader: Reader): Promise<string[]>;
  settings: Settings;
  log: Log;
}

export function createLibrary({ store, privacy, recheck, settings, log }: Parts): Library {
  const { shelves } = store;
  const indexer = new Indexer(store, log);
  const embedder = createEmbedder(shelves, ({ text }: Passage) => text, settings, log);
  const upToDate = (): Promise<void> =>
    Promise.race([indexer.catchUp(), sleep(PATIENCE_MS, undefined, { ref: false })]);
  let timer: NodeJS.Timeout | undefined;

  async function allowed(reader: Reader, items: Item[]): Promise<Item[]> {
    return allowedOf(privacy(reader), items, ({ place }) => place);
  }

  /** A file's message may have been deleted while the bot was not listening. */
  async function stillThere({ asker }: Reader, found: Found[]): Promise<Found[]> {
    const gone = await Promise.all(
      found.map(({ item }) => (item.message ? recheck({ place: item.place, asker }) : [])),
    );
    return found.filter(({ item }) => !gone.flat().includes(item.message ?? ""));
  }

  return {
    async search(reader, query, except) {
      if (!query.trim()) return [];
      const reach = { scopes: scopesOf(reader.place), except };
      const [embedding] = await Promise.all([embedder.of(query), upToDate()]);
      const byWords = await shelves.search(reach, query, CANDIDATES);
      const near = embedding ? await shelves.nearest(reach, embedding, CANDIDATES) : [];
      const byMeaning = near.flatMap(({ passage, similarity }) => (similarity >= RELATED ? passage : []));
      const ids = new Set([...byWords, ...byMeaning].map(({ item }) => item));
      const items = new Map(
        (await allowed(reader, await shelves.get([...ids], reach.scopes))).map((one) => [one.id, one]),
      );
      const words = queryWords(query);
      const close = byWords.filter(({ item, text }) => hasEnough(words, `${items.get(item)?.title} ${text}`));
      const best = fuse([close, byMeaning], ({ id }) => id);
      return stillThere(reader, grouped(best, items).slice(0, MOST_ITEMS));
    },

    async list(reader, kind, limit) {
      await upToDate();
      const items = await allowed(reader, await shelves.list(scopesOf(reader.place), kind, limit));
      return items.filter(({ url }, at) => !url || items.findIndex((other) => other.url === url) === at);
    },

    async remove(reader, id) {
      await upToDate();
      const scopes = scopesOf(reader.place);
      const [item] = await allowed(reader, await shelves.get([id], scopes));
      if (!item) return undefined;
      if (scopesOf(item.place)[0] !== scopes[0])
        throw new UserError("That came from a public channel, and can be removed only from one of those.");
      const copies = item.url ? await allowed(reader, await shelves.copies(item.url, scopes[0])) : [item];
      for (const copy of copies) await shelves.remove(copy.id, threadIdOf(copy.place));
      return item;
    },

    reindex: (thread) => indexer.reindex(thread),

    start() {
      const update = (): void => void indexer.catchUp().then(embedder.reindex);
      timer = setInterval(update, INDEX_EVERY_MS);
      update();
    },

    async close() {
      clearInterval(timer);
      await Promise.all([indexer.close(), embedder.close()]);
    },
  };
}

/** In a large library, nearly every query shares some word with something. */
function hasEnough(words: string[], text: string): boolean {
  const needed = Math.min(Math.ceil(words.length / 2), MATCH.words);
  if (needed <= 1) return true;
  const starts = new Set(wordsOf(text).map((word) => word.slice(0, MATCH.letters)));
  return words.filter((word) => starts.has(word.slice(0, MATCH.letters))).length >= needed;
}

/** Of a page that several threads read, the latest matching copy stands for all. A repeated passage is given once. */
function grouped(passages: Passage[], items: Map<string, Item>): Found[] {
  const found = new Map<string, Found>();
  const seen = new Set<string>();
  const matching = passages.flatMap(({ item }) => items.get(item) ?? []);
  for (const passage of passages) {
    const item = items.get(passage.item);
    if (!item || seen.has(passage.text)) continue;
    if (item.url && matching.some(({ url, at }) => url === item.url && at > item.at)) continue;
    seen.add(passage.text);
    const entry = found.get(item.id) ?? { item, passages: [] };
    if (entry.passages.length < PASSAGES_AN_ITEM) entry.passages.push(passage);
    found.set(item.id, entry);
  }
  return [...found.values()];
}

/** Says what an item is, and who brought it when. */
export function originOf({ kind, by, at }: Item): string {
  const how = { file: "shared by", page: "read for", finding: "made for", report: "written for" }[kind];
  return `${kind} ${how} ${by} on ${dayOf(at)}`;
}

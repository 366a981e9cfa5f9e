// Makes the library's tables match the journals that have changed. It never holds a run up.
import { giveWay } from "../core/pace.ts";
import type { Log } from "../core/ports/store.ts";
import { startOfText } from "../core/ports/texts.ts";
import { FoldCache } from "../core/thread/fold-cache.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { piecesOf } from "../documents/passages.ts";
import { scopesOf } from "../memory/privacy.ts";
import type { Store } from "../store/store.ts";
import { digestOf, type Holding, holdingsFold } from "./holdings.ts";

const PASSAGE_TOKENS = 200;
/** A passage may be as little as this share of its full size, if it can then end with a paragraph or a sentence. */
const LEAST_FULL = 0.3;
const CHARACTERS_INDEXED = 2_000_000;
/** Threads that are indexed side by side share their commits. */
const THREADS_AT_ONCE = 8;

export class Indexer {
  readonly #store: Pick<Store, "journal" | "records" | "shelves">;
  readonly #log: Log;
  readonly #holdings;
  #latest = Promise.resolve();
  #queued = false;
  #closing = false;

  constructor(store: Pick<Store, "journal" | "records" | "shelves">, log: Log) {
    this.#store = store;
    this.#log = log;
    this.#holdings = new FoldCache(store.journal, holdingsFold);
  }

  /** Resolves once all that was journalled before the call is indexed. A failure is logged, and tried again next time. */
  catchUp(): Promise<void> {
    if (this.#queued) return this.#latest;
    this.#queued = true;
    this.#latest = this.#latest.then(() => {
      this.#queued = false;
      return this.#indexDue().catch((err: unknown) => this.#log.error({ err }, "cannot index the library"));
    });
    return this.#latest;
  }

  /** The thread is folded afresh, since its journal has changed in place. */
  async reindex(thread: ThreadId): Promise<void> {
    const { all } = await new FoldCache(this.#store.journal, holdingsFold).current(thread);
    for (const [id, version] of await this.#store.shelves.versions(thread)) {
      const holding = all.get(id);
      if (version !== null && version !== (holding && digestOf(holding.item, holding.content)))
        await this.#store.shelves.drop(id);
    }
  }

  /** What is left stays due, for the next process. */
  close(): Promise<void> {
    this.#closing = true;
    return this.#latest;
  }

  async #indexDue(): Promise<void> {
    const due = this.#closing ? [] : await this.#store.journal.due("library", Date.now());
    // The latest go first, so that a new file does not wait behind all that an upgrade has to index.
    while (due.length > 0 && !this.#closing) {
      const indexing = due
        .splice(-THREADS_AT_ONCE)
        .map((thread) =>
          this.#index(thread).catch((err: unknown) => this.#log.error({ thread, err }, "cannot index this thread")),
        );
      await Promise.all(indexing);
    }
  }

  async #index(thread: ThreadId): Promise<void> {
    const { journal, shelves } = this.#store;
    const { seq, all } = await this.#holdings.current(thread);
    const stored = await shelves.versions(thread);
    for (const [id, version] of stored) if (version !== null && !all.has(id)) await shelves.drop(id);
    for (const [id, holding] of [...all]) {
      if (this.#closing) return;
      const version = digestOf(holding.item, holding.content);
      if (stored.get(id) !== null && stored.get(id) !== version) await this.#put(thread, holding, version);
    }
    await journal.settle("library", thread, seq);
  }

  async #put(thread: ThreadId, { item, seq, content }: Holding, version: string): Promise<void> {
    const { records, shelves } = this.#store;
    const text = "text" in content ? content.text : await startOfText(records, content.record, CHARACTERS_INDEXED);
    if (text === undefined) return shelves.drop(item.id);
    const passages: string[] = [];
    for (const piece of piecesOf(text, PASSAGE_TOKENS, LEAST_FULL)) {
      if (piece.trim()) passages.push(piece);
      await giveWay();
    }
    await shelves.put(item, { thread, seq, scope: scopesOf(item.place)[0], version }, passages);
  }
}

import type { Entry } from "./events.ts";
import type { ThreadId } from "./place.ts";

const THREADS_KEPT = 500;

export interface Fold<State> {
  start(thread: ThreadId): State;
  apply(state: State, entry: Entry): void;
}

interface Journal {
  read(thread: ThreadId, after: number): Promise<Entry[]>;
}

/** Keeps recent threads' folded states, so that bringing one up to date reads only its journal's tail. */
export class FoldCache<State extends { seq: number }> {
  readonly #states = new Map<ThreadId, State>();
  readonly #journal: Journal;
  readonly #fold: Fold<State>;

  constructor(journal: Journal, fold: Fold<State>) {
    this.#journal = journal;
    this.#fold = fold;
  }

  async current(thread: ThreadId): Promise<State> {
    const state = this.#states.get(thread) ?? this.#fold.start(thread);
    // A Map keeps insertion order, so its first key is the least recently used.
    this.#states.delete(thread);
    this.#states.set(thread, state);
    if (this.#states.size > THREADS_KEPT) this.#states.delete(this.#states.keys().next().value as ThreadId);
    await this.advance(thread, state, []);
    return state;
  }

  /** Applies the entries that were just written. The journal is read only if the state lacks earlier ones. */
  async advance(thread: ThreadId, state: State, latest: Entry[]): Promise<void> {
    let entries = latest[0] && latest[0].seq <= state.seq + 1 ? latest : await this.#journal.read(thread, state.seq);
    if (state.seq > 0 && entries.some(({ seq, event }) => seq > state.seq && event.type === "erased")) {
      entries = await this.#journal.read(thread, 0);
      // Others hold this very object. If one of them has got further meanwhile, it has already started over.
      if (entries.length > state.seq) {
        for (const key of Object.keys(state)) Reflect.deleteProperty(state, key);
        Object.assign(state, this.#fold.start(thread));
      }
    }
    for (const entry of entries) {
      if (entry.seq <= state.seq) continue;
      this.#fold.apply(state, entry);
      state.seq = entry.seq;
    }
  }
}

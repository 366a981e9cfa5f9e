import type { DriverEvent, Entry, Event, InboundEvent, Payer } from "../core/events.ts";
import type { ThreadId } from "../core/place.ts";
import type { Hint, Journal, Lane } from "../core/ports.ts";
import { columnsOf } from "./columns.ts";
import type { Sql } from "./sqlite.ts";

export class SqliteJournal implements Journal {
  readonly #sql: Sql;
  readonly #listeners = new Set<(hint: Hint) => void>();

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  async read(thread: ThreadId, after = 0): Promise<Entry[]> {
    const rows = await this.#sql<{ seq: number; at: number; event: string }>(
      "SELECT seq, at, event FROM journal WHERE thread = ? AND seq > ? ORDER BY seq",
      thread,
      after,
    );
    return rows.map(({ seq, at, event }) => ({ seq, at, event: JSON.parse(event) }));
  }

  async append(thread: ThreadId, events: InboundEvent[], unless?: string): Promise<boolean> {
    return (await this.#insert(thread, events, false, "id = ?3", unless ?? null)) !== undefined;
  }

  commit(thread: ThreadId, events: DriverEvent[], seen: number): Promise<Entry[] | undefined> {
    return this.#insert(thread, events, true, "seq > ?3 AND by_driver", seen);
  }

  async settle(lane: Lane, thread: ThreadId, seen: number, next?: number): Promise<void> {
    await this.#sql(
      `UPDATE threads SET ${lane} = ?3
       WHERE id = ?1 AND ${lane} IS NOT ?3 AND NOT EXISTS (SELECT 1 FROM journal WHERE thread = ?1 AND seq > ?2)`,
      thread,
      seen,
      next ?? null,
    );
  }

  async due(lane: Lane, now: number): Promise<ThreadId[]> {
    const rows = await this.#sql<{ id: string }>(`SELECT id FROM threads WHERE ${lane} <= ? ORDER BY ${lane}`, now);
    return rows.map(({ id }) => id);
  }

  threadsOf(person: string, channel: string, limit: number): Promise<{ thread: ThreadId; at: number }[]> {
    return this.#sql(
      `SELECT thread, max(at) AS at FROM journal WHERE person = ? AND type = 'message' AND channel = ?
       GROUP BY thread ORDER BY at DESC LIMIT ?`,
      person,
      channel,
      limit,
    );
  }

  async runsSince(person: string, since: number): Promise<number[]> {
    const rows = await this.#sql<{ at: number }>(
      "SELECT at FROM journal WHERE person = ? AND type = 'run' AND at > ? ORDER BY at",
      person,
      since,
    );
    return rows.map(({ at }) => at);
  }

  async spentSince(whose: keyof Payer, id: string, since: number): Promise<{ dollars: number; tokens: number }> {
    const [sums] = await this.#sql<{ dollars: number; tokens: number }>(
      `SELECT total(cost) AS dollars, total(tokens) AS tokens FROM journal
       WHERE ${whose} = ? AND type IN ('reply', 'compaction', 'command') AND at >= ?`,
      id,
      since,
    );
    return sums ?? { dollars: 0, tokens: 0 };
  }

  activeThreads(since: number): Promise<ThreadId[]> {
    return this.#threads("journal_active", "type IN ('message', 'approval', 'finished') AND at >= ?", since);
  }

  watchedThreads(channel: string): Promise<ThreadId[]> {
    return this.#threads("journal_channel", "channel = ? AND type = 'watch'", channel);
  }

  notify(hint: Hint): void {
    for (const listener of this.#listeners) listener(hint);
  }

  subscribe(listener: (hint: Hint) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async #threads(index: string, where: string, value: unknown): Promise<ThreadId[]> {
    const statement = `SELECT DISTINCT thread FROM journal INDEXED BY ${index} WHERE ${where}`;
    return (await this.#sql<{ thread: ThreadId }>(statement, value)).map(({ thread }) => thread);
  }

  /** One statement, because other threads' statements would land inside a transaction on the shared connection. */
  async #insert(
    thread: ThreadId,
    events: Event[],
    byDriver: boolean,
    conflict: string,
    value: unknown,
  ): Promise<Entry[] | undefined> {
    const at = Date.now();
    const rows = await this.#sql<{ seq: number }>(
      `WITH added AS (VALUES ${events.map((_, row) => `(${row + 1}, ${placeholders(row)})`).join(", ")})
       INSERT INTO journal (thread, seq, at, by_driver, type, id, person, channel, tokens, cost, event)
       SELECT ?1, column1 + (SELECT ifnull(max(seq), 0) FROM journal WHERE thread = ?1), ?2, ${Number(byDriver)},
              column2, column3, column4, column5, column6, column7, column8
       FROM added WHERE NOT EXISTS (SELECT 1 FROM journal WHERE thread = ?1 AND ${conflict})
       RETURNING seq`,
      thread,
      at,
      value,
      ...events.flatMap(columnsOf),
    );
    if (rows.length === 0) return undefined;
    this.notify({ type: "appended", thread, inbound: !byDriver });
    const first = Math.min(...rows.map(({ seq }) => seq));
    return events.map((event, index) => ({ seq: first + index, at, event }));
  }
}

function placeholders(row: number): string {
  return [4, 5, 6, 7, 8, 9, 10].map((first) => `?${first + row * 7}`).join(", ");
}

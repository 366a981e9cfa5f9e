import type { Consumer, Hint, Journal, Spending } from "../core/ports/store.ts";
import type { Entry, Event, EventOf, InboundEvent, Payer } from "../core/thread/events.ts";
import type { Person, Place, ThreadId } from "../core/thread/place.ts";
import type { Redact } from "../settings/secrets.ts";
import { placeholders, type Sql } from "./store.ts";

/** A source is filed under its message's id with this in front, so that the thread is not taken to hold the message. */
const READ = "read:";
const POSTGRES_DUPLICATE_KEY = "23505";
const DAY_MS = 86_400_000;
const PAID_TYPES = "type IN ('reply', 'compaction', 'command', 'progress')";
/** PostgreSQL refuses JSON that escapes a NUL or half a surrogate pair, so those escapes are spoiled first. */
const MODEL = String.raw`CASE WHEN type = 'reply' THEN json(replace(event, '\u', '\n')) ->> 'model' END`;

export interface JournalOptions {
  sql: Sql;
  /** An SQL condition on the `threads` row of thread ?1, which is true when its journal has no entry after ?2. */
  nothingAfter: string;
  /** The chat, the model, `inspect` and `export` all read the journal, so a secret kept out of it reaches none of them. */
  redact?: Redact;
  /** Passes a hint on to other processes. */
  relay?(hint: Hint): void;
}

/** The journal on SQLite and on PostgreSQL. */
export class SqlJournal implements Journal {
  readonly #sql: Sql;
  readonly #options: JournalOptions;
  readonly #listeners = new Set<(hint: Hint) => void>();

  constructor(options: JournalOptions) {
    this.#sql = options.sql;
    this.#options = options;
  }

  async read(thread: ThreadId, after = 0): Promise<Entry[]> {
    const rows = await this.#sql<{ seq: number; at: number; event: string }>(
      "SELECT seq, at, event FROM journal WHERE thread = ?1 AND seq > ?2 ORDER BY seq",
      thread,
      after,
    );
    return rows.map(({ seq, at, event }) => ({ seq, at, event: JSON.parse(event) }));
  }

  async holds(thread: ThreadId, id: string): Promise<boolean> {
    return (await this.#sql("SELECT 1 FROM journal WHERE thread = ?1 AND id = ?2", thread, id)).length > 0;
  }

  async append(thread: ThreadId, events: InboundEvent[], unless?: string): Promise<boolean> {
    return (await this.#insert(thread, events, false, "id = ?3", unless ?? null)) !== undefined;
  }

  commit(thread: ThreadId, events: Event[], seen: number): Promise<Entry[] | undefined> {
    return this.#insert(thread, events, true, "seq > CAST(?3 AS BIGINT) AND by_driver = 1", seen);
  }

  async rewrite(thread: ThreadId, entries: Entry[]): Promise<void> {
    if (entries.length === 0) return;
    const rows = entries.map(({ event }) => [event.type, JSON.stringify(event)]);
    const tuples = entries.map(({ seq }, row) => `(${seq}, ${placeholders(rows[row] ?? [], 2 + row * 2)})`);
    await this.#sql(
      `UPDATE journal SET type = column2, event = column3 FROM (VALUES ${tuples.join(", ")}) AS given
       WHERE thread = ?1 AND seq = column1 AND type <> 'purged'`,
      thread,
      ...rows.flat(),
    );
  }

  async threadsWith(message: string): Promise<ThreadId[]> {
    const statement = "SELECT DISTINCT thread FROM journal WHERE id IN (?1, ?2) AND type IN ('message', 'source')";
    return (await this.#sql<{ thread: ThreadId }>(statement, message, READ + message)).map(({ thread }) => thread);
  }

  async messagesUnder(prefix: string): Promise<string[]> {
    const statement = "SELECT DISTINCT id FROM journal WHERE id IS NOT NULL AND (id LIKE ?1 OR id LIKE ?2)";
    const rows = await this.#sql<{ id: string }>(statement, `${prefix}%`, `${READ}${prefix}%`);
    return [...new Set(rows.map(({ id }) => id.replace(READ, "")))];
  }

  async settle(consumer: Consumer, thread: ThreadId, seen: number, next?: number): Promise<void> {
    await this.#sql(
      `UPDATE threads SET ${consumer} = ?3 WHERE id = ?1 AND ${consumer} IS DISTINCT FROM ?3 AND ${this.#options.nothingAfter}`,
      thread,
      seen,
      next === undefined ? null : Math.ceil(next),
    );
  }

  async due(consumer: Consumer, now: number): Promise<ThreadId[]> {
    const rows = await this.#sql<{ id: string }>(
      `SELECT id FROM threads WHERE ${consumer} <= ?1 ORDER BY ${consumer}`,
      now,
    );
    return rows.map(({ id }) => id);
  }

  threadsOf(person: string, channel: string, limit: number): Promise<{ thread: ThreadId; at: number }[]> {
    return this.#sql(
      `SELECT thread, max(at) AS at FROM journal WHERE person = ?1 AND type = 'message' AND channel = ?2
       GROUP BY thread ORDER BY at DESC LIMIT ?3`,
      person,
      channel,
      limit,
    );
  }

  async runsSince(person: string, since: number): Promise<number[]> {
    const rows = await this.#sql<{ at: number }>(
      "SELECT at FROM journal WHERE person = ?1 AND type = 'run' AND at > ?2 ORDER BY at",
      person,
      since,
    );
    return rows.map(({ at }) => at);
  }

  async spentSince(whose: keyof Payer, id: string, since: number): Promise<{ dollars: number; tokens: number }> {
    const [sums] = await this.#sql<{ dollars: number; tokens: number }>(
      `SELECT coalesce(sum(cost), 0) AS dollars, coalesce(sum(tokens), 0) AS tokens FROM journal
       WHERE ${whose} = ?1 AND ${PAID_TYPES} AND at >= ?2`,
      id,
      since,
    );
    return sums ?? { dollars: 0, tokens: 0 };
  }

  spending(since: number, person?: string): Promise<Spending[]> {
    const [index, whose] = person === undefined ? ["channel", "channel IS NOT NULL"] : ["person", "person = ?2"];
    return this.#sql(
      `SELECT at - at % ${DAY_MS} AS day, person, channel, coalesce(${MODEL}, '') AS model, sum(tokens) AS tokens,
              coalesce(sum(cost), 0) AS dollars, sum(CASE WHEN cost IS NULL THEN tokens ELSE 0 END) AS unpriced
       FROM journal INDEXED BY journal_${index}
       WHERE ${whose} AND ${PAID_TYPES} AND at >= ?1 AND person IS NOT NULL AND tokens IS NOT NULL
       GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4`,
      since,
      ...(person === undefined ? [] : [person]),
    );
  }

  async lastSeen(whose: keyof Payer, id: string): Promise<{ person: Person; place: Place } | undefined> {
    const [row] = await this.#sql<{ event: string }>(
      `SELECT event FROM journal WHERE ${whose} = ?1 AND type IN ('message', 'command')
       ORDER BY at DESC, seq DESC LIMIT 1`,
      id,
    );
    const event: EventOf<"message" | "command"> | undefined = row && JSON.parse(row.event);
    return event && { person: event.type === "message" ? event.author : event.by, place: event.place };
  }

  activeThreads(since: number): Promise<ThreadId[]> {
    return this.#threads("journal_active", "type IN ('message', 'approval', 'finished') AND at >= ?1", since);
  }

  watchedThreads(channel: string): Promise<ThreadId[]> {
    return this.#threads("journal_channel", "channel = ?1 AND type IN ('watch', 'reminder')", channel);
  }

  async workOf(person: string, limit: number): Promise<ThreadId[]> {
    const rows = await this.#sql<{ thread: ThreadId }>(
      `SELECT thread FROM journal WHERE person = ?1 AND type IN ('watch', 'reminder')
       UNION SELECT thread FROM (SELECT thread FROM journal WHERE person = ?1 AND type = 'run' ORDER BY at DESC LIMIT ?2) AS latest`,
      person,
      limit,
    );
    return rows.map(({ thread }) => thread);
  }

  notify(hint: Hint): void {
    this.#options.relay?.(hint);
    this.hear(hint);
  }

  /** Passes a hint to this process's listeners only. */
  hear(hint: Hint): void {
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

  /** This is one statement, because a transaction would include other threads' statements, or stay open in a frozen process. */
  async #insert(
    thread: ThreadId,
    given: Event[],
    byDriver: boolean,
    conflict: string,
    value: unknown,
  ): Promise<Entry[] | undefined> {
    const at = Date.now();
    const events = this.#options.redact?.(given) ?? given;
    const added = events.map(columnsOf);
    const tuples = added.map((values, row) => `(${row + 1}, ${placeholders(values, 4 + row * values.length)})`);
    const rows = await this.#sql<{ seq: number }>(
      `INSERT INTO journal (thread, seq, at, by_driver, type, id, person, channel, tokens, cost, event)
       WITH added AS (VALUES ${tuples.join(", ")})
       SELECT ?1, column1 + (SELECT coalesce(max(seq), 0) FROM journal WHERE thread = ?1), ?2, ${Number(byDriver)},
              column2, column3, column4, column5, CAST(column6 AS BIGINT), CAST(column7 AS FLOAT), column8
       FROM added WHERE NOT EXISTS (SELECT 1 FROM journal WHERE thread = ?1 AND ${conflict})
       RETURNING seq`,
      thread,
      at,
      value,
      ...added.flat(),
    ).catch((error: { code?: string }) => {
      if (error.code !== POSTGRES_DUPLICATE_KEY) throw error;
    });
    // Another connection took the position first. Starting again leaves no gap, and checks against what it wrote.
    if (!rows) return this.#insert(thread, events, byDriver, conflict, value);
    if (rows.length === 0) return undefined;
    const first = Math.min(...rows.map(({ seq }) => seq));
    const entries = events.map((event, index) => ({ seq: first + index, at, event }));
    const hint = { type: "appended", thread, inbound: !byDriver } as const;
    this.#options.relay?.(hint);
    this.hear({ ...hint, entries });
    return entries;
  }
}

/** An event's type, id, person, channel, tokens, cost and JSON: the columns that the journal's queries use. */
function columnsOf(event: Event): unknown[] {
  const payer = "payer" in event ? event.payer : undefined;
  const usage = "usage" in event ? event.usage : undefined;
  const setter = event.type === "watch" || event.type === "reminder" ? event.by.id : payer?.person;
  const person = event.type === "message" ? event.author.id : event.type === "run" ? event.owner.id : setter;
  const channel = "place" in event ? event.place.channel : payer?.channel;
  const id = event.type === "source" ? event.message && READ + event.message : "id" in event ? event.id : null;
  const columns = [event.type, id, person, channel, usage && usage.input + usage.output];
  return [...columns, usage?.cost, JSON.stringify(event)].map((value) => value ?? null);
}

import type { Notes } from "../core/ports/notes.ts";
import type { Journal, Log, Queue, Records, Slots } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Redact } from "../settings/secrets.ts";
import type { Shelves } from "./library.ts";

export type Job = (thread: ThreadId) => Promise<void>;

export interface StoreQueue extends Queue {
  /** A queue whose first connection fails never recovers, so start-up has to wait for this. */
  ready?(): Promise<unknown>;
}

export interface StoreOptions {
  /** Only one process at a time may open the data under this name. */
  lock?: string;
  /** Called when another process has taken the lock, which can happen while this one is cut off from PostgreSQL. */
  onLockLost?(): void;
  /** Applied to every event before the journal stores it. */
  redact?: Redact;
  log?: Log;
}

export interface Store {
  journal: Journal;
  records: Records;
  notes: Notes;
  shelves: Shelves;
  /** Without a job, it only wakes whichever processes have one. */
  queue(name: string, job: Job | undefined): StoreQueue;
  /** A store that serves only one process has no need of this. */
  slots?(name: string, limit: number): Slots;
  /** Overwrites the old copies of what was just erased, where the database keeps some and nobody is reading them. */
  dropTraces?(): Promise<void>;
  /** Close the queues first. */
  close(): Promise<void>;

  // The rest is for maintenance commands, which have the store to themselves.
  sql: Sql;
  /** The work reads one snapshot of the data, and its writes are stored together or not at all. */
  transaction(work: (sql: Sql) => Promise<void>): Promise<void>;
  /** Removes what was deleted from the database's files, as far as the database allows. */
  vacuum(): Promise<void>;
}

/** Runs one statement, whose values are written ?1, ?2 and so on. */
export type Sql = <Row>(statement: string, ...values: unknown[]) => Promise<Row[]>;

/** Gives one numbered placeholder for each value, such as `?1, ?2`. */
export function placeholders(values: readonly unknown[], first = 1): string {
  return values.map((_, index) => `?${first + index}`).join(", ");
}

/** `sql` must be one connection that nothing else is using. */
export async function inTransaction(sql: Sql, begin: string, work: (sql: Sql) => Promise<void>): Promise<void> {
  await sql(begin);
  try {
    await work(sql);
    await sql("COMMIT");
  } catch (error) {
    // Some failures roll back by themselves, and the first error is the one to report.
    await sql("ROLLBACK").catch(() => {});
    throw error;
  }
}

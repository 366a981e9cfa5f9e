import type { Notes } from "../core/ports/notes.ts";
import type { Journal, Log, Queue, Records, Slots } from "../core/ports/store.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Sql } from "./sql.ts";

export type Job = (thread: ThreadId) => Promise<void>;

export interface StoreQueue extends Queue {
  /** A queue whose first connection fails never recovers, so start-up has to wait for this. */
  ready?(): Promise<unknown>;
}

export interface StoreOptions {
  /** Only one process at a time may open the data under this name. */
  lock?: string;
  log?: Log;
}

export interface Store {
  journal: Journal;
  records: Records;
  notes: Notes;
  /** Without a job, it only wakes whichever processes have one. */
  queue(name: string, job: Job | undefined): StoreQueue;
  /** Absent where there is only one process. */
  slots?(name: string, limit: number): Slots;
  /** Close the queues first. */
  close(): Promise<void>;

  // The rest is for maintenance commands, which have the store to themselves.
  sql: Sql;
  /** Sees one moment's data, and writes everything or nothing. */
  transaction(work: (sql: Sql) => Promise<void>): Promise<void>;
  /** Rids the database's files of what was deleted, as far as it can. */
  vacuum(): Promise<void>;
}

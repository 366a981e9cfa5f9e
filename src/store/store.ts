import type { Notes } from "../core/notes.ts";
import type { ThreadId } from "../core/place.ts";
import type { Journal, Log, Queue, Records } from "../core/ports.ts";
import type { Sql } from "./sql.ts";

export type Job = (thread: ThreadId) => Promise<void>;

export interface StoreOptions {
  /** On SQLite, only one process at a time may open the data under this name. */
  lock?: string;
  log?: Log;
}

export interface Store {
  journal: Journal;
  records: Records;
  notes: Notes;
  /** Without a job, it only wakes whichever processes have one. */
  queue(name: string, job: Job | undefined): Queue;
  /** Close the queues first. */
  close(): Promise<void>;

  // The rest is for maintenance commands, which have the store to themselves.
  sql: Sql;
  /** Sees one moment's data, and writes everything or nothing. */
  transaction(work: (sql: Sql) => Promise<void>): Promise<void>;
  /** Rids the database's files of what was deleted, as far as it can. */
  scrub(): Promise<void>;
}

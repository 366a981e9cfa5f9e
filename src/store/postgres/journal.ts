import { setTimeout as sleep } from "node:timers/promises";
import type { Entry, Event } from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { type JournalOptions, SqlJournal } from "../journal.ts";
import type { Sql } from "../store.ts";

const RETRY = { times: 20, ms: 1000 };
/** This is well under the time after which the queue gives a silent worker's thread to another worker. */
const STALL_MS = 2000;

/** In a cluster, the server can restart during a commit, and another driver can take a thread whose driver stalls. */
export class PostgresJournal extends SqlJournal {
  readonly #sql: Sql;

  constructor(options: Omit<JournalOptions, "nothingAfter">) {
    super({ ...options, nothingAfter: "seq <= ?2" });
    this.#sql = options.sql;
  }

  override async commit(thread: ThreadId, events: Event[], seen: number): Promise<Entry[] | undefined> {
    // A reply has been paid for and a tool may not run again, so both are worth waiting for the server to come back.
    const retries = events.some(({ type }) => type === "reply" || type === "result") ? RETRY.times : 0;
    for (let failures = 0; ; failures++) {
      const askedAt = Date.now();
      let written: Entry[] | undefined;
      try {
        written = await super.commit(thread, events, seen);
      } catch (error) {
        if (failures === retries) throw error;
        // If the failed try was stored after all, the next one conflicts with it and stores nothing.
        await sleep(RETRY.ms);
        continue;
      }
      return written && (await this.#overtaken(thread, written, askedAt)) ? undefined : written;
    }
  }

  /** While a commit's confirmation was delayed, another driver may have given up on the tool call that it starts. */
  async #overtaken(thread: ThreadId, written: Entry[], askedAt: number): Promise<boolean> {
    const now = Date.now();
    if (now - askedAt <= STALL_MS) return false;
    const statement = "SELECT 1 FROM journal WHERE thread = ?1 AND seq > ?2 AND by_driver = 1";
    return (
      (await this.#sql(statement, thread, written.at(-1)?.seq)).length > 0 || this.#overtaken(thread, written, now)
    );
  }
}

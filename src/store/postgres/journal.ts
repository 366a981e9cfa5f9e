import { setTimeout as sleep } from "node:timers/promises";
import type { Hint } from "../../core/ports/store.ts";
import type { Entry, Event } from "../../core/thread/events.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { SqlJournal } from "../journal.ts";
import type { Sql } from "../sql.ts";

const RETRY = { times: 20, ms: 1000 };
/** Well under the time after which the queue gives a silent worker's thread to another. */
const STALL_MS = 2000;

/** The server can restart under a driver, and another driver can take its thread while it stalls. */
export function postgresJournal(sql: Sql, relay: (hint: Hint) => void): SqlJournal {
  class InCluster extends SqlJournal {
    override async commit(thread: ThreadId, events: Event[], seen: number, tries = 0): Promise<Entry[] | undefined> {
      let asked = Date.now();
      let written: Entry[] | undefined;
      try {
        written = await super.commit(thread, events, seen);
      } catch (error) {
        // A reply is paid for, and a command cannot be run again. Should the failed try have landed, the next loses to it.
        if (tries === RETRY.times || !events.some(({ type }) => type === "reply" || type === "result")) throw error;
        return sleep(RETRY.ms).then(() => this.commit(thread, events, seen, tries + 1));
      }
      // A late yes may be stale: a command whose start it confirms may since have been given up as unknown.
      while (written && Date.now() - asked > STALL_MS) {
        asked = Date.now();
        const since = await sql(
          `SELECT 1 FROM journal WHERE thread = ?1 AND seq > ?2 AND by_driver = 1`,
          thread,
          written.at(-1)?.seq,
        );
        if (since.length > 0) return undefined;
      }
      return written;
    }
  }
  return new InCluster(sql, "seq <= ?2", relay);
}

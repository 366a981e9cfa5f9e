import type { ThreadId } from "../core/thread/place.ts";
import type { Store } from "./store.ts";

const MARKER = { type: "purged" } as const;

/** A thread must meet everything that is given. */
export interface Choice {
  thread?: ThreadId;
  /** Nothing has happened in it since then. */
  before?: number;
  person?: string;
}

export interface Chosen {
  thread: ThreadId;
  events: number;
  last: number;
}

/** Lists the oldest first. A purged thread is found again only by its id, until something new happens in it. */
export function chooseThreads({ sql }: Store, { thread = "", before = 8e15, person = "" }: Choice): Promise<Chosen[]> {
  return sql(
    `SELECT thread, count(*) AS events, max(at) AS last FROM journal
     WHERE (thread = ?1 OR (?1 = '' AND type <> 'purged'))
       AND (?3 = '' OR thread IN (SELECT thread FROM journal WHERE person = ?3))
     GROUP BY thread HAVING max(at) < ?2 ORDER BY last`,
    ...[thread, before, person],
  );
}

/** The journal is emptied last, so that a purge which is cut short finds the same threads again. */
export async function purgeThreads(
  store: Store,
  threads: ThreadId[],
  deleteFiles: (thread: ThreadId) => Promise<void>,
): Promise<void> {
  const pointers = await messageRecords(store);
  for (const thread of threads) {
    const marker = await mark(store, thread);
    await deleteFiles(thread);
    await store.transaction(async (sql) => {
      for (const key of pointers.get(thread) ?? []) await sql("DELETE FROM keyv WHERE key = ?1", key);
      await sql("DELETE FROM keyv WHERE key >= ?1 AND key < ?2", `${thread}:`, `${thread};`);
      await sql("DELETE FROM passages WHERE item IN (SELECT id FROM library WHERE thread = ?1)", thread);
      for (const table of ["notes", "library"]) await sql(`DELETE FROM ${table} WHERE thread = ?1`, thread);
      // The rows stay, because a running bot relies on their positions. Their ids stay, so that a replayed message is recognised.
      await sql(
        `UPDATE journal SET id = CASE WHEN type IN ('message', 'command', 'purged') THEN id END,
           type = 'purged', person = NULL, channel = NULL, tokens = NULL, cost = NULL, event = ?3
         WHERE thread = ?1 AND seq < ?2`,
        ...[thread, marker, JSON.stringify(MARKER)],
      );
    });
  }
  await store.vacuum();
}

/** Appends as a driver does, so that a run in progress loses its next commit. Gives the marker's position. */
async function mark({ journal }: Store, thread: ThreadId): Promise<number> {
  const [entry] = (await journal.commit(thread, [MARKER], Number.MAX_SAFE_INTEGER)) ?? [];
  return entry?.seq ?? 0;
}

/** The keys of the records that lead from a platform's message to its thread, by thread. */
async function messageRecords({ sql }: Store): Promise<Map<ThreadId, string[]>> {
  const keys = new Map<ThreadId, string[]>();
  const statement = "SELECT key, value FROM keyv WHERE key >= 'message:' AND key < 'message;'";
  for (const { key, value } of await sql<{ key: string; value: string }>(statement)) {
    const thread = JSON.parse(value).value?.thread;
    if (!keys.get(thread)?.push(key)) keys.set(thread, [key]);
  }
  return keys;
}

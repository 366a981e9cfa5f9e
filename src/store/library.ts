// The library's tables. Each write is one statement and safe to repeat, because several processes may index one thread.
import { type Embedding, wordsOf } from "../core/ports/notes.ts";
import type { Place, ThreadId } from "../core/thread/place.ts";
import { byMeaning, byWords, type Matches, type Rows } from "./search.ts";
import { placeholders, type Sql } from "./store.ts";
import { bytesOf, sketchOf } from "./vectors.ts";

const PASSAGES_A_WRITE = 50;
/** Erasing a passage from SQLite's index is slow, and every other statement waits for it. */
const PASSAGES_A_DELETION = 20;
const PASSAGE = "id, item, position, text";

export interface Item {
  id: string;
  kind: "file" | "page" | "finding" | "report";
  title: string;
  /** A page's address, and the day on which it was published. */
  url?: string;
  published?: string;
  /** Where, when and by whom it was shared or asked for. */
  place: Place;
  at: number;
  by: string;
  /** The id of the message that brought a file. */
  message?: string;
  /** It is an attachment, or was written by a model that had read something private. */
  confidential: boolean;
}

/** How an item is filed. A new `version` replaces its passages. `seq` is the position of the event that it came from. */
export interface Filing {
  thread: ThreadId;
  seq: number;
  scope: string;
  version: string;
}

export interface Passage {
  id: number;
  /** The id of its item, and its place among that item's passages. */
  item: string;
  position: number;
  text: string;
}

/** The scopes to search, and a thread whose own items are left out. */
export interface Reach {
  scopes: string[];
  except?: ThreadId;
}

export interface Shelves {
  /** Does nothing if the item was removed, or the event that it came from was purged. */
  put(item: Item, filing: Filing, passages: string[]): Promise<void>;
  /** The version of each of a thread's items, by id. It is empty while the item is being written, and null once removed. */
  versions(thread: ThreadId): Promise<Map<string, string | null>>;
  /** Erases an item and keeps its id, so that it is never indexed again. The item need not have been stored yet. */
  remove(id: string, thread: ThreadId): Promise<void>;
  /** Deletes an item that its thread no longer has. */
  drop(id: string): Promise<void>;
  get(ids: string[], scopes: string[]): Promise<Item[]>;
  /** Every thread's copy of one page. */
  copies(url: string, scope: string): Promise<Item[]>;
  /** Lists the items of one kind, the latest first. */
  list(scopes: string[], kind: Item["kind"], limit: number): Promise<Item[]>;
  search(reach: Reach, text: string, limit: number): Promise<Passage[]>;
  nearest(reach: Reach, to: Embedding, limit: number): Promise<{ passage: Passage; similarity: number }[]>;
  unembedded(model: string, limit: number): Promise<Passage[]>;
  embed(passage: Passage, embedding: Embedding): Promise<void>;
}

export function sqlShelves(sql: Sql, matches: Matches): Shelves {
  const items = async (where: string, ...values: unknown[]): Promise<Item[]> =>
    (await sql<{ item: string }>(`SELECT item FROM library WHERE ${where}`, ...values)).map(({ item }) =>
      JSON.parse(item),
    );

  async function addPassages({ id, title }: Item, version: string, texts: [number, string][]): Promise<void> {
    const rows = texts.map(([position, text]) => {
      // The title counts for more in the opening, so that a search for the title alone finds the start.
      const heading = position === 0 ? `${title} ${title}` : title;
      return [wordsOf(`${heading} ${text}`).join(" "), JSON.stringify(text)];
    });
    const tuples = rows.map((row, at) => `(${texts[at]?.[0]}, ${placeholders(row, 3 + at * row.length)})`);
    await sql(
      `INSERT INTO passages (item, version, scope, thread, model, position, words, text)
       WITH added AS (VALUES ${tuples.join(", ")})
       SELECT id, ?2, scope, thread, '', column1, column2, column3 FROM added, library
       WHERE id = ?1 AND version IS NOT NULL ON CONFLICT DO NOTHING`,
      ...[id, version, ...rows.flat()],
    );
  }

  async function deletePassages(item: string, exceptVersion = ""): Promise<void> {
    const statement = `DELETE FROM passages WHERE id IN (
      SELECT id FROM passages WHERE item = ?1 AND version <> ?2 LIMIT ${PASSAGES_A_DELETION}) RETURNING id`;
    while ((await sql(statement, item, exceptVersion)).length > 0);
  }

  return {
    async put(item, { thread, seq, scope, version }, passages) {
      const { id, kind, url = null, at } = item;
      const begun = await sql(
        `INSERT INTO library (id, thread, scope, kind, url, at, version, item)
         SELECT ?1, thread, ?4, ?5, ?6, ?7, '', ?8 FROM journal WHERE thread = ?2 AND seq = ?3 AND type <> 'purged'
         ON CONFLICT (id) DO UPDATE SET scope = ?4, at = ?7, version = '', item = ?8 WHERE library.version IS NOT NULL
         RETURNING id`,
        ...[id, thread, seq, scope, kind, url, at, JSON.stringify(item)],
      );
      if (begun.length === 0) return;
      await deletePassages(id, version);
      // Copies of one passage would take up room, and crowd other items out of a search's candidates.
      const seen = new Set<string>();
      const distinct = [...passages.entries()].filter(([, text]) => !seen.has(text) && seen.add(text));
      for (let first = 0; first < distinct.length; first += PASSAGES_A_WRITE)
        await addPassages(item, version, distinct.slice(first, first + PASSAGES_A_WRITE));
      const done = "UPDATE library SET version = ?2 WHERE id = ?1 AND version IS NOT NULL RETURNING id";
      // On PostgreSQL, a removal does not see the passages that are added at the same moment.
      if ((await sql(done, id, version)).length === 0) await deletePassages(id);
    },

    async versions(thread) {
      const statement = "SELECT id, version FROM library WHERE thread = ?1";
      const rows = await sql<{ id: string; version: string | null }>(statement, thread);
      return new Map(rows.map(({ id, version }) => [id, version]));
    },

    async remove(id, thread) {
      // The passages go first too, because nothing would delete those that a crash left after the item had gone.
      await deletePassages(id);
      await sql(
        `INSERT INTO library (id, thread) VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE
         SET scope = NULL, kind = NULL, url = NULL, at = NULL, version = NULL, item = NULL`,
        ...[id, thread],
      );
      await deletePassages(id);
    },

    async drop(id) {
      await deletePassages(id);
      await sql("DELETE FROM library WHERE id = ?1 AND version IS NOT NULL", id);
    },

    get: async (ids, scopes) =>
      ids.length === 0
        ? []
        : items(
            `id IN (${placeholders(ids)}) AND scope IN (${placeholders(scopes, ids.length + 1)})`,
            ...ids,
            ...scopes,
          ),

    copies: (url, scope) => items("scope = ?1 AND kind = 'page' AND url = ?2", scope, url),

    list: (scopes, kind, limit) =>
      items(
        `kind = ?1 AND scope IN (${placeholders(scopes, 3)}) ORDER BY at DESC, id LIMIT ?2`,
        kind,
        limit,
        ...scopes,
      ),

    search: async (reach, text, limit) =>
      (await byWords<Passage>(sql, matches, within(reach), text, limit)).map(parsed),

    nearest: async (reach, to, limit) =>
      (await byMeaning<Passage>(sql, within(reach), to, limit)).map(({ row, similarity }) => ({
        passage: parsed(row),
        similarity,
      })),

    // The two ranges can use the index, which <> cannot.
    unembedded: async (model, limit) =>
      (await sql<Passage>(`SELECT ${PASSAGE} FROM passages WHERE model < ?1 OR model > ?1 LIMIT ?2`, model, limit)).map(
        parsed,
      ),

    async embed({ id }, { model, vector }) {
      const statement = "UPDATE passages SET model = ?2, sketch = ?3, vector = ?4 WHERE id = ?1";
      await sql(statement, id, model, sketchOf(vector), bytesOf(vector));
    },
  };
}

function within({ scopes, except = "" }: Reach): Rows {
  const filter = `thread <> ?1 AND scope IN (${placeholders(scopes, 2)})`;
  return { table: "passages", columns: PASSAGE, filter, values: [except, ...scopes] };
}

/** The text is stored as JSON, because PostgreSQL's text cannot hold every character. */
function parsed({ id, item, position, text }: Passage): Passage {
  return { id, item, position, text: JSON.parse(text) };
}

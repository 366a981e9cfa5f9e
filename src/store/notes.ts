import { type Embedding, type Note, type Notes, wordsOf } from "../core/ports/notes.ts";
import { byMeaning, byWords, type Matches, type Rows } from "./search.ts";
import { placeholders, type Sql } from "./store.ts";
import { bytesOf, sketchOf } from "./vectors.ts";

export function sqlNotes(sql: Sql, matches: Matches): Notes {
  const select = async (rest: string, ...values: unknown[]): Promise<Note[]> =>
    (await sql<{ note: string }>(`SELECT note FROM ${rest}`, ...values)).map(({ note }) => JSON.parse(note));

  return {
    async put(note) {
      const { scope, key, value, thread, at } = note;
      // The key goes in twice, so that it counts for more.
      const words = wordsOf(`${key} ${key} ${value}`).join(" ");
      await sql(
        `INSERT INTO notes (scope, key, thread, at, words, note, model) VALUES (?1, ?2, ?3, ?4, ?5, ?6, '')
         ON CONFLICT (scope, key) DO UPDATE
         SET thread = ?3, at = ?4, words = ?5, note = ?6, model = '', sketch = NULL, vector = NULL`,
        ...[scope, key, thread, at, words, JSON.stringify(note)],
      );
    },

    get: async (scope, key) => (await select("notes WHERE scope = ?1 AND key = ?2", scope, key))[0],

    delete: async (scope, key) =>
      (await sql("DELETE FROM notes WHERE scope = ?1 AND key = ?2 RETURNING id", scope, key)).length > 0,

    list: (scopes, limit) =>
      select(`notes WHERE scope IN (${placeholders(scopes, 2)}) ORDER BY at DESC, id DESC LIMIT ?1`, limit, ...scopes),

    search: async (scopes, text, limit, copy) =>
      (await byWords<{ note: string }>(sql, matches, within(scopes), text, limit, copy)).map(({ note }) =>
        JSON.parse(note),
      ),

    nearest: async (scopes, to, limit) =>
      (await byMeaning<{ note: string }>(sql, within(scopes), to, limit)).map(({ row, similarity }) => ({
        note: JSON.parse(row.note),
        similarity,
      })),

    // The two ranges can use the index, which <> cannot.
    unembedded: (model, limit) => select("notes WHERE model < ?1 OR model > ?1 LIMIT ?2", model, limit),

    async embed(note: Note, { model, vector }: Embedding) {
      await sql(
        "UPDATE notes SET model = ?1, sketch = ?2, vector = ?3 WHERE scope = ?4 AND key = ?5 AND note = ?6",
        ...[model, sketchOf(vector), bytesOf(vector), note.scope, note.key, JSON.stringify(note)],
      );
    },
  };
}

function within(scopes: string[]): Rows {
  return { table: "notes", columns: "note", filter: `scope IN (${placeholders(scopes)})`, values: scopes };
}

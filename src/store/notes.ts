import { type Embedding, type Note, type Notes, wordsOf } from "../core/ports/notes.ts";
import { placeholders, type Sql } from "./store.ts";
import { bytesOf, closestSketches, cosine, sketchOf } from "./vectors.ts";

const QUERY_WORDS = 24;
/** Ranking every note that has a common word is slow and tells little, so only the latest of them are ranked. */
const HITS_PER_WORD = 200;
/** How many of the closest sketches have their whole vectors compared. */
const SHORTLIST = 200;
const FILLER = new Set(
  "a about an and are as at be by did do does for from how i in is it my of on or our s that the this to was we what when where which who why with".split(
    " ",
  ),
);

/** A query for the `id` and `score` of the latest notes that have all of the words in `value` and meet `filter`. */
export type Matches = (value: string, filter: string, limit: number) => string;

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

    async search(scopes, text, limit) {
      const words = queryWords(text);
      if (words.length === 0) return [];
      // Scores add up over the words. Asking for all of them together finds an old note whose words are each common.
      const queries = words.length > 1 ? [...words, words.join(" ")] : words;
      const filter = `scope IN (${placeholders(scopes, queries.length + 1)})`;
      const hits = queries.map((_, at) => `SELECT * FROM (${matches(`?${at + 1}`, filter, HITS_PER_WORD)}) AS hit`);
      return select(
        `(SELECT id, sum(score) AS score FROM (${hits.join(" UNION ALL ")}) AS hits
          GROUP BY id ORDER BY score DESC, id DESC LIMIT ${limit}) AS best
         JOIN notes USING (id) ORDER BY score DESC, id DESC`,
        ...queries,
        ...scopes,
      );
    },

    async nearest(scopes, { model, vector }, limit) {
      // Fetching two long strings is many times faster than fetching one row for each note.
      const [all] = await sql<{ ids: string | null; sketches: string }>(
        `SELECT string_agg(CAST(id AS TEXT), ',') AS ids, string_agg(sketch, '') AS sketches
         FROM notes WHERE model = ?1 AND scope IN (${placeholders(scopes, 2)})`,
        model,
        ...scopes,
      );
      if (!all?.ids) return [];
      const ids = all.ids.split(",");
      const shortlist = closestSketches(all.sketches, vector, SHORTLIST).map((index) => ids[index]);
      const rows = await sql<{ note: string; vector: Buffer }>(
        `SELECT note, vector FROM notes WHERE id IN (${shortlist.join(", ")}) AND vector IS NOT NULL`,
      );
      return rows
        .map((row) => ({ json: row.note, similarity: cosine(row.vector, vector) }))
        .sort((one, other) => other.similarity - one.similarity)
        .slice(0, limit)
        .map(({ json, similarity }) => ({ note: JSON.parse(json), similarity }));
    },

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

/** Keeps the longest words of a long text, since they tend to be the rarest. */
function queryWords(text: string): string[] {
  const all = [...new Set(wordsOf(text))];
  const telling = all.filter((word) => !FILLER.has(word));
  return (telling.length > 0 ? telling : all).sort((one, other) => other.length - one.length).slice(0, QUERY_WORDS);
}

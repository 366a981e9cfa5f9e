// Searches a table of texts by their words or their embeddings. The notes and the library's passages are such tables.
import { type Embedding, wordsOf } from "../core/ports/notes.ts";
import type { Sql } from "./store.ts";
import { closestSketches, cosine } from "./vectors.ts";

const QUERY_WORDS = 24;
/** Ranking every row that has a common word is slow and tells little, so only the latest of them are ranked. */
const HITS_PER_WORD = 200;
/** The words of a text whose copies are looked for share this many. */
const HITS_PER_COPY = 72;
/** How many of the closest sketches have their whole vectors compared. */
const SHORTLIST = 200;
const FILLER = new Set(
  "a about an and are as at be by did do does for from how i in is it my of on or our s that the this to was we what when where which who why with".split(
    " ",
  ),
);

/** A query for the `id` and `score` of a table's latest rows that have all of the words in `value` and meet `filter`. */
export type Matches = (table: string, value: string, filter: string, limit: number) => string;

/** The rows to search. `filter` is a condition whose placeholders stand for `values`. */
export interface Rows {
  table: "notes" | "passages";
  columns: string;
  filter: string;
  values: unknown[];
}

/**
 * The rows that share words with any text, best first. A near `copy` has the text's rarest words, so few hits of each
 * will do, and the database need not count all the rows that have a word.
 */
export async function byWords<Row>(
  sql: Sql,
  matches: Matches,
  { table, columns, filter, values }: Rows,
  text: string,
  limit: number,
  copy = false,
): Promise<Row[]> {
  const words = queryWords(text);
  if (words.length === 0) return [];
  // Scores add up over the words. Asking for all of them together finds an old row whose words are each common.
  const queries = words.length > 1 ? [...words, words.join(" ")] : words;
  const [score, most] = copy
    ? ["1.0 / count(*) OVER () AS score", Math.ceil(HITS_PER_COPY / queries.length)]
    : ["score", HITS_PER_WORD];
  const hits = queries.map(
    (_, at) => `SELECT id, ${score} FROM (${matches(table, `?${values.length + at + 1}`, filter, most)}) AS hit`,
  );
  return sql(
    `SELECT ${columns} FROM (
       SELECT id, sum(score) AS score FROM (${hits.join(" UNION ALL ")}) AS hits
       GROUP BY id ORDER BY score DESC, id DESC LIMIT ${limit}) AS best
     JOIN ${table} USING (id) ORDER BY score DESC, id DESC`,
    ...values,
    ...queries,
  );
}

/** The rows that the same model embedded, the closest first. */
export async function byMeaning<Row>(
  sql: Sql,
  { table, columns, filter, values }: Rows,
  { model, vector }: Embedding,
  limit: number,
): Promise<{ row: Row; similarity: number }[]> {
  // Fetching two long strings is many times faster than fetching each row.
  const [all] = await sql<{ ids: string | null; sketches: string }>(
    `SELECT string_agg(CAST(id AS TEXT), ',') AS ids, string_agg(sketch, '') AS sketches
     FROM ${table} WHERE model = ?${values.length + 1} AND ${filter}`,
    ...values,
    model,
  );
  if (!all?.ids) return [];
  const ids = all.ids.split(",");
  const shortlist = closestSketches(all.sketches, vector, SHORTLIST).map((index) => ids[index]);
  const rows = await sql<Row & { vector: Buffer }>(
    `SELECT ${columns}, vector FROM ${table} WHERE id IN (${shortlist.join(", ")}) AND vector IS NOT NULL`,
  );
  return rows
    .map((row) => ({ row, similarity: cosine(row.vector, vector) }))
    .sort((one, other) => other.similarity - one.similarity)
    .slice(0, limit);
}

/** Keeps the longest words of a long text, since they tend to be the rarest. */
export function queryWords(text: string): string[] {
  const all = [...new Set(wordsOf(text))];
  const telling = all.filter((word) => !FILLER.has(word));
  return (telling.length > 0 ? telling : all).sort((one, other) => other.length - one.length).slice(0, QUERY_WORDS);
}

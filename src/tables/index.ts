// The tables of a thread: its workspace's CSV, TSV, JSON and Excel files.
import { messageOf } from "../core/errors.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Isolate } from "../isolate/index.ts";
import { jobAt } from "../isolate/job.ts";
import type { Selection } from "./database.ts";
import { describe, describeJoin, outline } from "./describe.ts";
import type { Reply, Request } from "./job.ts";
import { NO_TABLE } from "./table.ts";

const TABLE_JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const TIMEOUT_MS = 60_000;
const MOST = { files: 50, megabytes: 40 };
const DESCRIPTION_TOKENS = 1200;
const DATE_HINT = " This is SQLite: use strftime('%Y-%m', day) for the parts of a date.";

export interface TableParts {
  workspace: Workspace;
  isolate: Isolate;
}

export interface QueryResult extends Selection {
  /** How many rows there are, up to the limit. */
  count: number;
  saved?: Uint8Array;
  /** The paths of the files that it read. */
  files: string[];
  /** What may make the result wrong, given the tables and columns that it used. */
  warnings: string[];
  /** Its columns' units, and the rows that were left out. */
  notes: string[];
  /** The unit of its figures, when they are sums or averages of columns that share one. */
  unit?: string;
}

export function isTableFile(path: string): boolean {
  return /\.(?:csv|tsv|json|jsonl|ndjson|xlsx|xlsm)$/i.test(path);
}

/** What the model is told of a file that has arrived. There is nothing to tell of one that is not made of tables. */
export async function describeFile(
  parts: TableParts,
  thread: ThreadId,
  path: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!isTableFile(path)) return undefined;
  const { tables, joins, problems } = await ask(parts, thread, undefined, signal);
  const own = tables.filter((table) => table.path === path);
  const problem = problems.get(path);
  // Most JSON is no table, and is not meant to be one.
  if (problem && problem !== NO_TABLE && !/\.json$/i.test(path))
    return `-- There are none, because it cannot be read as a table. ${problem} read_file gives its text.`;
  if (!own.some(({ rowCount }) => rowCount > 0)) return undefined;
  const related = joins.filter((join) =>
    own.some(({ name }) => [join, ...join.lookups].some(({ table }) => table === name)),
  );
  return [describe(own, DESCRIPTION_TOKENS), ...related.map(describeJoin)].join("\n");
}

/** Gives at most `limit` rows. An error names the tables and columns that exist. */
export async function query(
  parts: TableParts,
  thread: ThreadId,
  request: NonNullable<Request["query"]>,
  signal: AbortSignal,
): Promise<QueryResult> {
  const { tables, joins, problems, result, error = "" } = await ask(parts, thread, request, signal);
  if (result) return annotated(result, request.sql);
  const hint = /no such function|near "from"/i.test(error) ? DATE_HINT : "";
  const existing = tables.length
    ? `The tables are:\n${[...tables.map(outline), ...joins.map(describeJoin)].join("\n")}`
    : "There are no tables. They come from the thread's CSV, TSV, JSON and Excel files.";
  const unread = [...problems].map(([path, problem]) => `${path} was not loaded. ${problem}`);
  throw new Error([`${error.replace(/\.?$/, ".")}${hint}`, ...unread, existing].join("\n"));
}

function annotated({ used, ...selection }: NonNullable<Reply["result"]>, sql: string): QueryResult {
  const columns = used.flatMap((table) => table.columns);
  const units = new Set(columns.flatMap(({ type, unit }) => (type === "number" ? [unit] : [])));
  return {
    ...selection,
    files: [...new Set(used.map(({ path }) => path))],
    warnings: [...used, ...columns].flatMap(({ warnings }) => warnings),
    notes: [
      ...new Set(columns.flatMap(({ name, unit }) => (unit ? `${name} is in ${unit}.` : []))),
      ...used.flatMap(({ notes }) => notes.filter((note) => /^(?:Left out|Rows that)/.test(note))),
    ],
    unit: units.size === 1 && !/count\s*\(|[*/]/i.test(sql) ? [...units][0] : undefined,
  };
}

async function ask(
  { workspace, isolate }: TableParts,
  thread: ThreadId,
  request: Request["query"],
  signal: AbortSignal,
): Promise<Reply> {
  const found = (await workspace.list(thread)).filter(({ path }) => isTableFile(path));
  const files: Request["files"] = [];
  const skipped = new Map<string, string>();
  let room = MOST.megabytes * 2 ** 20;
  for (const { path, size } of found.sort((a, b) => b.modified - a.modified || b.path.localeCompare(a.path))) {
    if (size > room || files.length === MOST.files) {
      skipped.set(path, `Only the newest ${MOST.files} files are, up to ${MOST.megabytes} MB in all.`);
      continue;
    }
    try {
      files.unshift({ path, bytes: await workspace.read(thread, path) });
      room -= size;
    } catch (error) {
      skipped.set(path, messageOf(error));
    }
  }
  const bytes = files.reduce((sum, file) => sum + file.bytes.length, 0);
  const reply = await isolate.run(TABLE_JOB, { files, query: request }, { signal, timeoutMs: TIMEOUT_MS, bytes });
  return { ...reply, problems: new Map([...reply.problems, ...skipped].slice(0, 10)) };
}

// The tables of a thread: its workspace's CSV, TSV, JSON and Excel files.
import { messageOf } from "../core/errors.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Isolate } from "../isolate/index.ts";
import { jobAt } from "../isolate/job.ts";
import { describe, outline } from "./describe.ts";
import type { Reply, Request } from "./job.ts";

const TABLE_JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const TIMEOUT_MS = 60_000;
const MOST = { files: 50, megabytes: 40 };
const DESCRIPTION_TOKENS = 1200;
const DATE_HINT = " This is SQLite: use strftime('%Y-%m', day) for the parts of a date.";

export interface TableParts {
  workspace: Workspace;
  isolate: Isolate;
}

export type QueryResult = NonNullable<Reply["result"]> & {
  /** What may make the result wrong, given the tables and columns that it used. */
  warnings: string[];
};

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
  const { tables } = await ask(parts, thread, undefined, signal);
  const own = tables.filter((table) => table.path === path);
  return own.some(({ rowCount }) => rowCount > 0) ? describe(own, DESCRIPTION_TOKENS) : undefined;
}

/** Gives at most `limit` rows. An error names the tables and columns that exist. */
export async function query(
  parts: TableParts,
  thread: ThreadId,
  request: NonNullable<Request["query"]>,
  signal: AbortSignal,
): Promise<QueryResult> {
  const { tables, problems, result, error = "" } = await ask(parts, thread, request, signal);
  if (result) {
    const warnings = result.used.flatMap((table) => [table, ...table.columns].flatMap((part) => part.warnings));
    return { ...result, warnings };
  }
  const hint = /no such function|near "from"/i.test(error) ? DATE_HINT : "";
  const existing = tables.length
    ? `The tables are:\n${tables.map(outline).join("\n")}`
    : "There are no tables. They come from the thread's CSV, TSV, JSON and Excel files.";
  const unread = [...problems].map(([path, problem]) => `${path} was not loaded. ${problem}`);
  throw new Error([`${error.replace(/\.?$/, ".")}${hint}`, ...unread, existing].join("\n"));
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
  const reply = await isolate.run(TABLE_JOB, { files, query: request }, { signal, timeoutMs: TIMEOUT_MS });
  return { ...reply, problems: new Map([...reply.problems, ...skipped].slice(0, 10)) };
}

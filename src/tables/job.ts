// Loads a thread's files into a database, and queries it. The database stays in the child for the next query.
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { messageOf } from "../core/errors.ts";
import { columnsOf, type FilledColumn } from "./columns.ts";
import { type Database, openDatabase, quoted, type Selection } from "./database.ts";
import { gridsIn } from "./grids.ts";
import { addJoins } from "./joins.ts";
import { layoutsIn } from "./layout.ts";
import { fileOf } from "./save.ts";
import { statementOf } from "./sql.ts";
import { claim, type Join, NO_TABLE, sqlName, type Table } from "./table.ts";

export interface Request {
  /** Oldest first, so that a new file takes no older table's name. */
  files: { path: string; bytes: Uint8Array }[];
  /** With `save`, the result comes as a file, and only its first rows as values. */
  query?: { sql: string; limit: number; save?: { as: "csv" | "markdown"; rowsKept: number } };
}

export interface Reply {
  tables: Table[];
  joins: Join[];
  /** Why a file gave no table, by its path. */
  problems: Map<string, string>;
  /** `used` has the tables that the query names, each with only the columns that it names. */
  result?: Selection & { count: number; saved?: Uint8Array; used: Table[] };
  error?: string;
}

interface Loaded extends Pick<Reply, "tables" | "joins" | "problems"> {
  database: Database;
  digests: string[];
  /** A sheet's table also answers to the sheet's name alone, where that is free. */
  aliases: Map<string, string>;
}

const SHOWN_ROWS = 3;
const MOST_CHOICES = 12;
const MOST_TABLES_A_FILE = 50;

let loaded: Loaded | undefined;

export async function run({ files, query }: Request): Promise<Reply> {
  const { database, aliases, digests: _, ...known } = await load(files);
  if (!query) return known;
  try {
    const { sql, words } = statementOf(query.sql, known.tables);
    const named = new Set([...words].map((word) => aliases.get(word) ?? word));
    for (const { name, table, lookups } of known.joins)
      if (named.has(name)) for (const one of [table, ...lookups.map((lookup) => lookup.table)]) named.add(one);
    const used = known.tables
      .filter(({ name }) => named.has(name))
      .map((table) => ({ ...table, columns: table.columns.filter(({ name }) => words.has(name) || words.has("*")) }));
    const { limit, save } = query;
    const all = await database.select(sql, limit);
    const saved = save && (await fileOf(all, save.as));
    const rows = all.rows.slice(0, save?.rowsKept);
    return { ...known, result: { columns: all.columns, rows, count: all.rows.length, saved, used } };
  } catch (error) {
    return { ...known, error: messageOf(error).replace(/^SQLITE_\w+: |(?<=no such table: )(?:main|temp)\./g, "") };
  }
}

/** Reads only the files that are new, unless one that was loaded has changed or gone. */
async function load(files: Request["files"]): Promise<Loaded> {
  const digests = files.map(({ path, bytes }) => `${createHash("sha256").update(bytes).digest("hex")} ${path}`);
  if (!loaded?.digests.every((digest, at) => digest === digests[at])) {
    await loaded?.database.close();
    loaded = {
      database: await openDatabase(),
      digests: [],
      tables: [],
      joins: [],
      problems: new Map(),
      aliases: new Map(),
    };
  }
  const current = loaded;
  if (current.digests.length === digests.length) return current;
  for (const { path, bytes } of files.slice(current.digests.length))
    await addFile(current, path, bytes).catch((error) => current.problems.set(path, messageOf(error)));
  const taken = new Set([...current.tables.map(({ name }) => name), ...current.aliases.keys()]);
  current.joins = await addJoins(current.database, current.tables, taken);
  current.digests = digests;
  return current;
}

async function addFile({ database, tables, aliases }: Loaded, path: string, bytes: Uint8Array): Promise<void> {
  const found = gridsIn(path, bytes)
    .map((grid) => ({ grid, layouts: layoutsIn(grid) }))
    .filter(({ layouts }) => layouts.length > 0);
  // A cover sheet with one line on it must not change the name of the only real table.
  const filled = found.filter(({ layouts }) =>
    layouts.some(({ records, header }) => records.length > 0 || header.length > 1),
  );
  const sheets = filled.length > 0 ? filled : found;
  if (sheets.length === 0) throw new Error(NO_TABLE);
  if (sheets.flatMap(({ layouts }) => layouts).length > MOST_TABLES_A_FILE)
    throw new Error(`It has more than the limit of ${MOST_TABLES_A_FILE} tables. Send a part of it.`);
  const taken = new Set([...tables.map(({ name }) => name), ...aliases.keys()]);
  for (const { grid, layouts } of sheets) {
    const sheet = sheets.length > 1 ? grid.sheet : "";
    for (const layout of layouts) {
      const name = claim(sqlName(`${posix.parse(path).name} ${sheet}`) || "data", taken);
      const columns = columnsOf(layout, grid);
      await database.add(name, columns);
      const rowCount = layout.records.length;
      tables.push({
        name,
        path,
        sheet,
        rowCount,
        columns: columns.map(outlineOf),
        firstRows: layout.records.slice(0, SHOWN_ROWS).map((_, at) => columns.map(({ values }) => values[at] ?? null)),
        notes: [...layout.notes, ...grid.notes],
        warnings: layout.warnings,
      });
      const alias = sqlName(sheet);
      if (!alias || taken.has(alias)) continue;
      aliases.set(claim(alias, taken), name);
      await database.addView(alias, `SELECT * FROM ${quoted(name)}`);
    }
  }
}

/** A model that sees how values are spelled, and which years there are, need not guess at them. */
function outlineOf({ values, ...column }: FilledColumn): Table["columns"][number] {
  if (column.type === "number") return column;
  const distinct = [...new Set(values)].filter((value) => value !== null).map(String);
  if (column.type === "text") return distinct.length <= MOST_CHOICES ? { ...column, choices: distinct } : column;
  distinct.sort();
  return { ...column, range: [distinct[0] ?? "", distinct.at(-1) ?? ""] };
}

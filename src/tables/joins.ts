// Finds the tables that look something up in another, such as orders and customers, and makes a view of each pair.
// A small model can filter and group, but it cannot join.
import { CODE_NAME } from "./columns.ts";
import { type Database, quoted } from "./database.ts";
import { type Column, claim, type Join, type Table } from "./table.ts";

/** Any other quantity, such as a salary, would be counted again for each row that refers to it. */
const PER_UNIT = /(?:^|_)(?:price|rate|unit)(?:_|$)/;
const LEAST_FOUND = 0.8;
const MOST_TABLES = 20;

interface Link {
  lookup: Table;
  /** The column that refers to it, and its key. */
  on: [string, string];
}

export async function addJoins(database: Database, tables: Table[], taken: Set<string>): Promise<Join[]> {
  const joins: Join[] = [];
  const recent = tables.slice(-MOST_TABLES);
  for (const table of recent) {
    const names = new Set(table.columns.map(({ name }) => name));
    const join: Join = { name: "", table: table.name, lookups: [] };
    const [selected, joined] = [["t.*"], [] as string[]];
    for (const { lookup, on } of recent.flatMap((other) => linkBetween(table, other) ?? [])) {
      const columns = lookup.columns
        .filter(({ name, type }) => name !== on[1] && !names.has(name) && (type !== "number" || PER_UNIT.test(name)))
        .map(({ name }) => name);
      if (columns.length === 0 || !(await holds(database, table, { lookup, on }))) continue;
      const alias = `l${joined.length}`;
      for (const name of columns) names.add(name);
      selected.push(...columns.map((name) => `${alias}.${quoted(name)}`));
      joined.push(`LEFT JOIN ${quoted(lookup.name)} ${alias} ON ${alias}.${quoted(on[1])} = t.${quoted(on[0])}`);
      join.lookups.push({ table: lookup.name, columns });
    }
    if (joined.length === 0) continue;
    join.name = claim(`${table.name}_joined`, taken);
    await database.addView(join.name, `SELECT ${selected} FROM ${quoted(table.name)} t ${joined.join(" ")}`);
    joins.push(join);
  }
  return joins;
}

/** The first key that has the same name in both, or is called `customer_id` in one and `id` in the customers. */
function linkBetween(table: Table, lookup: Table): Link | undefined {
  const isKey = ({ name, type }: Column): boolean => type === "text" || (type === "number" && CODE_NAME.test(name));
  const key = lookup.columns.find(isKey);
  if (!key || lookup.rowCount >= table.rowCount) return undefined;
  const refers = ({ name }: Column): boolean =>
    /^(?:id|name|code)$/.test(key.name)
      ? name !== key.name && lookup.name.includes(name.replace(`_${key.name}`, ""))
      : name === key.name;
  const column = table.columns.filter(isKey).find(refers);
  return column && { lookup, on: [column.name, key.name] };
}

/** A key that repeats would multiply the rows, and with them every sum. */
async function holds(database: Database, table: Table, { lookup, on }: Link): Promise<boolean> {
  const [column, key, other] = [quoted(on[0]), quoted(on[1]), quoted(lookup.name)];
  const { rows } = await database.select(
    `SELECT (SELECT COUNT(${key}) = COUNT(DISTINCT ${key}) FROM ${other}) AND AVG(${column} IN (SELECT ${key} FROM ${other})) >= ${LEAST_FOUND} FROM ${quoted(table.name)}`,
    1,
  );
  return rows[0]?.[0] === 1;
}

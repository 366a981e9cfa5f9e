// The thread's tables, as the model was told of them when their files arrived.
import type { Message } from "../../../core/messages.ts";

const TABLE = /^CREATE TABLE (\S+) \( -- .*\n((?: {2}\S.*\n)+)\);/gm;
const COLUMN = /^ {2}(\S+) ([A-Z]+),?(?: -- (.*))?$/gm;
const VIEW = /^-- The view (\S+) is (\S+) with (.+)\.$/gm;

export interface KnownColumn {
  name: string;
  type: string;
  /** Its unit, its range of dates, or all of its values. */
  remark: string;
}

export interface KnownTable {
  name: string;
  columns: KnownColumn[];
}

/** A view that joins a table to others takes that table's place. */
export function tablesIn(messages: Message[]): KnownTable[] {
  const text = messages.flatMap((message) => (message.role === "user" ? message.text : [])).join("\n");
  const tables = new Map<string, KnownTable>();
  for (const [, name = "", lines = ""] of text.matchAll(TABLE)) {
    const columns = [...lines.matchAll(COLUMN)].map(([, name = "", type = "", remark = ""]) => ({
      name,
      type,
      remark,
    }));
    tables.set(name, { name, columns });
  }
  const plain = new Map(tables);
  for (const [, name = "", base = "", lookups = ""] of text.matchAll(VIEW)) {
    const added = lookups.split(" and ").flatMap((lookup) => {
      const [names = "", other = ""] = lookup.split(" from ");
      return plain.get(other)?.columns.filter((column) => names.split(", ").includes(column.name)) ?? [];
    });
    const own = plain.get(base)?.columns;
    if (own) tables.set(base, { name, columns: [...own, ...added] });
  }
  return [...tables.values()];
}

export function declarationOf({ name, columns }: KnownTable): string {
  const lines = columns.map(
    ({ name, type, remark }, at) =>
      `  ${name} ${type}${at < columns.length - 1 ? "," : ""}${remark && ` -- ${remark}`}`,
  );
  return [`CREATE TABLE ${name} (`, ...lines, ");"].join("\n");
}

/** The values of a column that has few. One that was cut short is left out. */
export function valuesOf({ remark }: KnownColumn): string[] {
  return [...remark.matchAll(/'((?:[^']|'')+)'/g)].map(([, value = ""]) => value).filter((one) => !one.endsWith("…"));
}

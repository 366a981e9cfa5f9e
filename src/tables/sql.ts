import { sqlName, type Table } from "./table.ts";

const TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?\*\/|[\p{L}\p{M}\p{N}_]+|\s+|./gsu;
/** What comes before a value, as opposed to a name. */
const BEFORE_A_VALUE = /(?:[=<>]|\b(?:like|then|else|between)|\bin\s*\((?:\s*'[^']*'\s*,)*|\bstrftime\s*\()\s*$/i;

export interface Statement {
  sql: string;
  /** The words of the query that may be names, in lower case. It has "*" when the query selects every column. */
  words: Set<string>;
}

/**
 * Makes one query ready to run. A quoted name may be spelled as in the file. SQLite would take an unknown name in double
 * quotes for a piece of text, whose sum is a silent 0, so those are put in backticks, which it checks.
 */
export function statementOf(written: string, tables: Table[]): Statement {
  const names = new Set(tables.flatMap(({ name, columns }) => [name, ...columns.map((column) => column.name)]));
  const words = new Set<string>();
  let sql = "";
  let ended = false;
  for (const token of written.replace(/^\s*```\w*\n|```\s*$/g, "").match(TOKEN) ?? []) {
    if (/^(?:\s|--|\/\*)/.test(token)) sql += " ";
    else if (token === ";") ended = true;
    else if (ended) throw new Error("Give one query at a time.");
    else if (/^["`[]./s.test(token)) {
      const inner = token.slice(1, -1).replaceAll('""', '"');
      const known = [inner, sqlName(inner), sqlName(inner.replace(/\.\w+$/, ""))].find((name) => names.has(name));
      const isValue = !known && token.startsWith('"') && BEFORE_A_VALUE.test(sql.slice(-500));
      const isAlias = /\bas\s+$/i.test(sql.slice(-20)) || words.has(`as ${inner}`);
      if (isAlias) words.add(`as ${inner}`);
      const name = (!isAlias && known) || inner;
      sql += isValue ? `'${inner.replaceAll("'", "''")}'` : `\`${name.replaceAll("`", "``")}\``;
      words.add(name);
    } else {
      if (token !== "*" || /(?:select|distinct|[,.])\s*$/i.test(sql.slice(-20))) words.add(token.toLowerCase());
      sql += token;
    }
  }
  if (!/^\s*(?:select|with|values)\b/i.test(sql)) throw new Error("The tables are read-only. Give a SELECT query.");
  return { sql: sql.trim().normalize(), words };
}

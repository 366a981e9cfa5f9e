import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import { tokensIn } from "../core/tokens.ts";
import type { Selection } from "./database.ts";
import { markdownOf, rowsOf } from "./describe.ts";
import { isTableFile, query, type TableParts } from "./index.ts";
import { brief } from "./table.ts";

const MOST_ROWS = { read: 1000, saved: 250_000, shown: 200, displayed: 5 };

export function queryTableTool(parts: TableParts): Tool {
  return defineTool({
    name: "query_table",
    group: "files",
    helps: ({ files }) => [...files.keys()].some(isTableFile),
    description:
      "Run a SQLite SELECT on this thread's CSV, JSON and Excel files. A table is named after its file. save_as keeps the result as a .csv.",
    schema: z.object({ sql: z.string().max(20_000), save_as: z.string().optional() }),
    effect: "repeatable",
    async run({ sql, save_as: path }, { state, signal, maxTokens, cite }) {
      if (path && !/\.csv$/i.test(path)) throw new Error("A result is saved as CSV, so end save_as in .csv.");
      const most = path ? MOST_ROWS.saved : MOST_ROWS.read;
      const { columns, rows, used, warnings } = await query(parts, state.id, { sql, limit: most + 1 }, signal);
      const first = (count: number): Selection => ({ columns, rows: rows.slice(0, count) });
      const files = [...new Set(used.map((table) => table.path))];
      const size = rows.length > most ? `more than ${rowsOf(most)}` : rowsOf(rows.length);
      const remarks = [
        ...warnings.map((warning) => `⚠️ ${warning}`),
        ...used.flatMap(({ notes }) => notes.filter((note) => /^(?:Left out|Rows that)/.test(note))),
      ];
      if (path) {
        if (files.includes(path)) throw new Error(`The query reads ${path}. Save the result under another name.`);
        if (rows.length > most) throw new Error(`The result has ${size}, which is too many to save.`);
        const file = await parts.workspace.write(state.id, path, Buffer.from(`\ufeff${await csvOf(first(most))}\r\n`));
        remarks.push(`Saved ${size} as ${file.path}. The user gets it with your answer.`);
      }

      let shown = Math.min(rows.length, path ? MOST_ROWS.displayed : MOST_ROWS.shown);
      while (shown > 1 && tokensIn(markdownOf(first(shown)) + remarks.join()) > maxTokens - 80)
        shown = Math.floor(shown * 0.75);
      const isEmpty = rows.length <= 1 && rows.flat().every((value) => value === null);
      const table = isEmpty ? "No rows match." : markdownOf(first(shown));
      const cut = (count: number): string[] => (count < rows.length ? [`The first ${count} of ${size}.`] : []);
      const address = `Query of ${files.join(", ") || "no file"}: ${brief(sql.trim(), 400)}`;
      const number = await cite({ address, title: address, text: [address, table, size].join("\n\n") });
      const displayed = isEmpty ? table : markdownOf(first(MOST_ROWS.displayed), true);
      return {
        text: [`[${number}] Result of the query:`, table, ...cut(shown), ...remarks].join("\n"),
        display: [...remarks, displayed, ...cut(MOST_ROWS.displayed)].join("\n").replace(/ The user gets .*/, ""),
        output:
          rows.length === 1 && columns.length === 1 ? String(rows[0]?.[0] ?? "") : await csvOf(first(MOST_ROWS.read)),
      };
    },
  });
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
async function csvOf({ columns, rows }: Selection): Promise<string> {
  const { default: Papa } = await import("papaparse");
  return Papa.unparse([columns, ...rows], { escapeFormulae: true });
}

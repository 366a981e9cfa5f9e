import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { tokensIn } from "../core/tokens.ts";
import { refuseToOverwrite } from "../documents/overwrite.ts";
import type { Selection } from "./database.ts";
import { markdownOf, previewOf, rowsOf } from "./describe.ts";
import { isTableFile, query, type TableParts } from "./index.ts";
import { csvOf } from "./save.ts";
import { brief } from "./table.ts";

const MOST_ROWS = { read: 1000, saved: 250_000, shown: 200, previewed: 5 };

/** Makes a file of some Markdown, in the format that its name gives. */
type MakeDocument = (
  thread: ThreadId,
  name: string,
  draft: { markdown: string },
  signal: AbortSignal,
) => Promise<{ bytes: Uint8Array }>;

export function queryTableTool(parts: TableParts, makeDocument: MakeDocument): Tool {
  return defineTool({
    name: "query_table",
    group: "files",
    helps: ({ files }) => [...files.keys()].some(isTableFile),
    description:
      "Run a SQLite SELECT on this thread's CSV, JSON and Excel files. A table is named after its file. save_as keeps the result as a .csv or .xlsx file.",
    schema: z.object({ sql: z.string().max(20_000), save_as: z.string().optional() }),
    effect: "repeatable",
    async run({ sql, save_as: path }, { state, signal, maxTokens, cite }) {
      if (path && !/\.(?:csv|xlsx|docx|pdf|html)$/i.test(path))
        throw new Error("End save_as in .csv, .xlsx, .docx, .pdf or .html.");
      const most = path ? MOST_ROWS.saved : MOST_ROWS.read;
      const isCsv = /\.csv$/i.test(path ?? "");
      const save = path ? ({ as: isCsv ? "csv" : "markdown", rowsKept: MOST_ROWS.read } as const) : undefined;
      const found = await query(parts, state.id, { sql, limit: most + 1, save }, signal);
      const { columns, rows, count, saved, files, warnings, notes } = found;
      const first = (given: number): Selection => ({ columns, rows: rows.slice(0, given) });
      const size = count > most ? `more than ${rowsOf(most)}` : rowsOf(count);
      const isEmpty = rows.length <= 1 && rows.flat().every((value) => value === null);
      const remarks = [...warnings.map((warning) => `⚠️ ${warning}`), ...notes];
      if (path && saved && !isEmpty) {
        refuseToOverwrite(path, [...files, ...state.sources.map(({ address }) => address)]);
        if (count > most) throw new Error(`The result has ${size}, which is too many to save.`);
        const bytes = isCsv
          ? saved
          : (await makeDocument(state.id, path, { markdown: new TextDecoder().decode(saved) }, signal)).bytes;
        const file = await parts.workspace.write(state.id, path, bytes);
        remarks.push(`Saved ${size} as ${file.path}. The user gets it with your answer.`);
      }

      let shown = Math.min(rows.length, path ? MOST_ROWS.previewed : MOST_ROWS.shown);
      while (shown > 1 && tokensIn(markdownOf(first(shown)) + remarks.join()) > maxTokens - 80)
        shown = Math.floor(shown * 0.75);
      const table = isEmpty ? "No rows match." : markdownOf(first(shown));
      const cut = (given: number): string[] => (given < count ? [`The first ${given} of ${size}.`] : []);
      const address = `Query of ${files.join(", ") || "no file"}: ${brief(sql.trim(), 400)}`;
      const number = await cite({ address, title: address, text: [address, table, size, ...notes].join("\n\n") });
      const isValue = rows.length === 1 && columns.length === 1;
      return {
        text: [`[${number}] Result of the query:`, table, ...cut(shown), ...remarks].join("\n"),
        display: [isEmpty ? table : previewOf(first(MOST_ROWS.previewed)), ...cut(MOST_ROWS.previewed)].join("\n"),
        output: isValue ? String(rows[0]?.[0] ?? "") : await csvOf([columns, ...rows.slice(0, MOST_ROWS.read)]),
      };
    },
  });
}

import { z } from "zod";
import { review } from "../citations/review.ts";
import type { Records } from "../core/ports/store.ts";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import { refuseToOverwrite } from "../documents/overwrite.ts";
import { checkDocument, type MakeDocument } from "./index.ts";

const NAMES_A_FORMAT = /\b(?:pdf|docx|xlsx|html|excel|spreadsheet|word (?:doc|file))/i;
const schema = z.object({ path: z.string(), markdown: z.string() });

export type DocumentTool = Tool<typeof schema>;

export function writeDocumentTool(makeDocument: MakeDocument, workspace: Workspace, records: Records): DocumentTool {
  return defineTool({
    name: "write_document",
    group: "files",
    helps: ({ groups, run }) => groups.includes("files") || NAMES_A_FORMAT.test(run?.task ?? ""),
    description:
      "Post a .docx, .pdf, .xlsx or .html file, made from Markdown. In .xlsx, each table is a sheet. Show a chart with ![caption](chart.png).",
    schema,
    effect: "repeatable",
    async run({ path, markdown: given }, { state, signal }) {
      checkDocument(path, given);
      // Models often wrap the whole text in a fence, closed or not, which would make one block of code of it.
      const markdown = given.trim().replace(/^```(?:markdown|md)\r?\n([\s\S]*?)(?:\n```)?$/, "$1");
      if (/^<(?:!doctype|html)/i.test(markdown))
        throw new Error("That is HTML. Give Markdown, or save the HTML as it is with write_file.");
      refuseToOverwrite(
        path,
        state.sources.map(({ address }) => address),
      );
      const { text, problems } = await review(records, state, markdown);
      const { bytes, leftOut } = await makeDocument(state.id, path, { markdown: text }, signal);
      const file = await workspace.write(state.id, path, bytes);
      const marked = problems.length ? [`Code checked it, and marked these in it:\n- ${problems.join("\n- ")}`] : [];
      return {
        text: [`Posted ${file.path}.`, ...leftOut, ...marked].join("\n"),
        output: file.path,
        events: [{ type: "files", files: [file] }],
      };
    },
  });
}

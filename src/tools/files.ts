import { posix } from "node:path";
import { z } from "zod";
import { review } from "../citations/review.ts";
import { messageOf } from "../core/errors.ts";
import type { Records } from "../core/ports/store.ts";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import type { Source } from "../core/thread/gathered.ts";
import { findIn } from "../documents/passages.ts";
import { readDocument } from "../documents/read.ts";
import type { Isolate } from "../isolate/index.ts";
import type { DocumentTool } from "../reports/tool.ts";

const MAX_LISTED = 30;
/** Tokens kept free for the heading, and the line that says how to get more. */
const FIND_OVERHEAD = 70;
const PROSE = /\.(?:md|markdown|txt|text|rst|adoc)$/i;
const DOCUMENT = /\.(?:docx|pdf|xlsx)$/i;
const OTHER_DOCUMENT = /\.(?:doc|xls|xlsm|pptx?|od[tsp])$/i;
/** Programs read these, whatever their extension says. */
const DATA = /(?:^|\/)(?:(?:requirements|constraints)[\w.-]{0,40}|CMakeLists|robots)\.txt$/i;

/** A small model puts a made-up folder, such as /home/user, before an attachment's name, and will not drop it. */
function attachmentMeant(path: string, sources: Source[]): string | undefined {
  if (!posix.isAbsolute(path)) return undefined;
  const inner = path.startsWith("/workspace/") ? posix.relative("/workspace", path) : posix.basename(path);
  return sources.find(({ address }) => address === inner)?.address;
}

/** A .txt may hold a list of addresses or some JSON, so it is prose only if it has a sentence. */
function isProse(path: string, content: string): boolean {
  if (!PROSE.test(path) || DATA.test(path)) return false;
  const hasSentence = /\p{L} (?:\[\d|\S{1,40} \S{1,40} \p{L})|。/u.test(content);
  return !/\.te?xt$/i.test(path) || (hasSentence && !/^\s{0,99}(?:#!|\{|\[\s{0,99}[{["])/.test(content));
}

export function fileTools(workspace: Workspace, isolate: Isolate, records: Records, document: DocumentTool): Tool[] {
  const read = defineTool({
    name: "read_file",
    group: "files",
    description: "Read a workspace file: text, CSV, PDF, docx, xlsx or pptx. If long, give keywords to find.",
    schema: z.object({ path: z.string(), find: z.string().optional() }),
    effect: "none",
    async run({ path, find }, { state, signal, maxTokens, focus, cite }) {
      const name = attachmentMeant(path, state.sources) ?? posix.normalize(path);
      const bytes = await workspace.read(state.id, name).catch(async (error: unknown) => {
        const paths = (await workspace.list(state.id)).map((file) => file.path);
        if (paths.includes(name)) throw error;
        const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : "";
        throw new Error(`${messageOf(error)} Files here: ${paths.slice(0, MAX_LISTED).join(", ") || "none"}${more}.`);
      });
      const source = state.sources.find(({ address }) => address === name);
      // HTML that someone attached is a page to read. Any other is code, which may be edited and written back.
      const mediaType = source ? undefined : "text/plain";
      const document = await readDocument(isolate, { name, bytes, mediaType }, signal);
      const { text, rest = [] } = document;
      if (focus) await cite({ address: name, title: name, text, rest });
      const heading = source ? `[${source.number}] ${name}\n` : "";
      const found = find?.trim() ? await findIn(document, find, maxTokens - FIND_OVERHEAD, signal) : undefined;
      if (!found && !focus && text.length > maxTokens) return { text: heading, body: [text, ...rest], output: text };
      const body = found?.text ?? (text.trim() ? text : "(The file is empty.)");
      return { text: heading + body, output: found?.passages ?? text };
    },
  });

  const write = defineTool({
    name: "write_file",
    group: "files",
    description: "Save a text file. The user gets it with your answer.",
    schema: z.object({ path: z.string(), content: z.string() }),
    effect: "repeatable",
    async run({ path, content }, context) {
      if (DOCUMENT.test(path)) return document.run({ path, markdown: content }, context);
      if (OTHER_DOCUMENT.test(path))
        throw new Error("Text saved under that name would not open. Use write_document, for .docx, .pdf or .xlsx.");
      const { state } = context;
      const { text, problems } = isProse(path, content)
        ? await review(records, state, content)
        : { text: content, problems: [] };
      const ending = content.endsWith("\n") && !text.endsWith("\n") ? "\n" : "";
      const file = await workspace.write(state.id, path, Buffer.from(text + ending));
      const marked = problems.length ? ` Code checked it, and marked these in it:\n- ${problems.join("\n- ")}` : "";
      return { text: `Saved ${file.path} (${file.size} bytes).${marked}`, output: file.path };
    },
  });

  return [read, write];
}

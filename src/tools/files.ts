import { posix } from "node:path";
import { z } from "zod";
import { messageOf } from "../core/errors.ts";
import type { Source } from "../core/gathered.ts";
import { defineTool, type Tool } from "../core/tool.ts";
import type { Workspace } from "../core/workspace.ts";
import { readDocument } from "../documents/read.ts";
import type { Isolate } from "../isolate/index.ts";

const MAX_LISTED = 30;

/** A small model puts a made-up folder, such as /home/user, before an attachment's name, and will not drop it. */
function attachmentMeant(path: string, sources: Source[]): string | undefined {
  if (!posix.isAbsolute(path)) return undefined;
  const inner = path.startsWith("/workspace/") ? posix.relative("/workspace", path) : posix.basename(path);
  return sources.find(({ address }) => address === inner)?.address;
}

export function fileTools(workspace: Workspace, isolate: Isolate): Tool[] {
  const read = defineTool({
    name: "read_file",
    group: "files",
    description: "Read a workspace file: text, CSV, PDF, docx or xlsx.",
    schema: z.object({ path: z.string() }),
    effect: "none",
    async run({ path }, { state, signal }) {
      const name = attachmentMeant(path, state.sources) ?? posix.normalize(path);
      const bytes = await workspace.read(state.id, name).catch(async (error: unknown) => {
        const paths = (await workspace.list(state.id)).map((file) => file.path);
        if (paths.includes(name)) throw error;
        const more = paths.length > MAX_LISTED ? ` and ${paths.length - MAX_LISTED} more` : "";
        throw new Error(`${messageOf(error)} Files here: ${paths.slice(0, MAX_LISTED).join(", ") || "none"}${more}.`);
      });
      const source = state.sources.find(({ address }) => address === name);
      // HTML that someone attached is a page to read. Any other is code, which may be edited and written back.
      const { text } = await readDocument(
        isolate,
        { name, bytes, mediaType: source ? undefined : "text/plain" },
        signal,
      );
      const shown = text.trim() ? text : "(The file is empty.)";
      return { text: source ? `[${source.number}] ${name}\n${shown}` : shown, output: text };
    },
  });

  const write = defineTool({
    name: "write_file",
    group: "files",
    description: "Save a text file. The user gets it with your answer.",
    schema: z.object({ path: z.string(), content: z.string() }),
    effect: "repeatable",
    async run({ path, content }, { state }) {
      const file = await workspace.write(state.id, path, Buffer.from(content));
      return { text: `Saved ${file.path} (${file.size} bytes).`, output: file.path };
    },
  });

  return [read, write];
}

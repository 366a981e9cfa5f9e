import { pack, sizeOf } from "../src/chat/delivery/compose.ts";
import { type Command, report } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";
import { codeSpan } from "../src/markdown/text.ts";

/** The terminal prints what it is given. */
const TERMINAL_LIMITS = { bytes: 100_000, count: 1 };

export const files: Command = {
  name: "files",
  description: "List this thread's files, or fetch one",
  argument: { name: "path", description: "The file to fetch", required: false },
  thread: "latest",
  async run({ services: { workspace, platforms }, state, place, argument }) {
    const all = await workspace.list(state.id);
    if (all.length === 0) return { text: "This thread has no files." };
    const list = all.map(({ path, size }) => `- ${codeSpan(path)} (${sizeOf(size)})`).join("\n");
    if (!argument) return report("This thread's files. `/files PATH` fetches one.", list, "files.md");

    const file = all.find(({ path }) => path === argument.replace(/^["`]|["`]$/g, ""));
    if (!file) throw new UserError(`There is no file ${codeSpan(argument.slice(0, 200))}. \`/files\` lists them.`);
    const limits = platforms.find(({ name }) => name === place.platform)?.fileLimits ?? TERMINAL_LIMITS;
    const packed = await pack(workspace, state.id, [file], limits);
    if (packed.files.length > 0) return { text: codeSpan(file.path), files: packed.files };
    if (file.size === 0) return { text: "That file is empty." };
    throw new UserError(
      `That file is ${sizeOf(file.size)}, more than I can send here. Ask me to compress or split it.`,
    );
  },
};

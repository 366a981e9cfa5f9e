import { exportThread } from "../src/chat/delivery/export.ts";
import type { Command } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";

export const exportCommand: Command = {
  name: "export",
  description: "Give this thread as a file, with its token usage",
  argument: { name: "format", description: "markdown (the default) or jsonl", required: false },
  thread: "latest",
  async run({ services, state, argument }) {
    const format = /^(md|markdown)?$/i.test(argument) ? "md" : /^jsonl?$/i.test(argument) ? "jsonl" : undefined;
    if (!format) throw new UserError("The format can be `markdown` or `jsonl`.");
    const bytes = Buffer.from(exportThread(await services.journal.read(state.id), format));
    return { text: `Thread \`${state.id}\`.`, files: [{ name: `thread.${format}`, bytes }] };
  },
};

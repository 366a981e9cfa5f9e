import { type Command, type CommandContext, report } from "../src/chat/intake/command.ts";
import type { CommandReply } from "../src/chat/platform.ts";
import { UserError } from "../src/core/errors.ts";
import type { Entry } from "../src/core/thread/events.ts";
import { codeSpan } from "../src/markdown/text.ts";
import { briefDocument, briefOf } from "../src/modes/research/index.ts";
import { fileNameOf, headOf } from "../src/reports/title.ts";

const NO_FINDINGS = "This thread has no findings yet. `/research GOAL` gathers some.";

export const brief: Command = {
  name: "brief",
  description: "Show the findings, conflicts, open questions and sources, or make a document of them",
  argument: { name: "format", description: "pdf, docx or html, for a document to send on", required: false },
  thread: "latest",
  async run(context) {
    const { services, state, argument } = context;
    const format = argument
      .trim()
      .toLowerCase()
      .replace(/^(?:as )?\.?/, "")
      .replace(/^word$/, "docx");
    if (!/^(?:|pdf|docx|html)$/.test(format)) throw new UserError("The format can be `pdf`, `docx` or `html`.");
    if (!format && state.research.findings.length === 0) return { text: NO_FINDINGS };
    const all = await services.journal.read(state.id);
    const entries = all.slice(all.findLastIndex(({ event }) => event.type === "clear") + 1);
    if (format) return asDocument(context, entries, format);
    const events = entries.map(({ event }) => event);
    return report("The brief of this thread.", briefOf(state, events), "brief.md");
  },
};

async function asDocument(
  { services, state, place }: CommandContext,
  entries: Entry[],
  format: string,
): Promise<CommandReply> {
  const written = briefDocument(state, entries);
  if (!written) return { text: NO_FINDINGS };
  const head = headOf(written.request, Date.now());
  const name = fileNameOf(head.title, format);
  const { bytes } = await services.makeDocument(state.id, name, { ...head, markdown: written.markdown });
  if (services.platforms.find((platform) => platform.name === place.platform)?.fileLimits)
    return { text: "The brief of this thread.", files: [{ name, bytes }] };
  // The terminal can only print a file.
  const { path } = await services.workspace.write(state.id, `brief.${format}`, bytes);
  return { text: `The brief is in the data folder, as ${codeSpan(`workspaces/${state.id}/${path}`)}.` };
}

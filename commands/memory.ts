import { type Command, report } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";
import type { Note } from "../src/core/ports/notes.ts";
import { codeSpan, escapeMarkdown } from "../src/markdown/text.ts";
import { bylineOf, type Memory, previewOf } from "../src/memory/index.ts";
import { isPrivate } from "../src/memory/privacy.ts";

const LISTED = 500;
const FOUND = 10;

export function memoryCommand(memory: Memory): Command {
  return {
    name: "memory",
    description: "List, search or delete the notes that can be read here",
    argument: { name: "query", description: "Words to search for, or: delete KEY", required: false },
    thread: "none",
    async run({ place, caller, argument }) {
      const reader = { place, asker: caller.id };
      const [, verb = "", query = ""] = /^(?:(delete|search|list$)(?:\s+|$))?(.*)$/is.exec(argument.trim()) ?? [];
      if (verb.toLowerCase() === "delete") {
        if (!query) throw new UserError("Say which note: `/agent memory delete KEY`");
        // People paste a key with the quotes that they saw around it.
        const key = (await memory.read(reader, query)) ? query : query.replace(/^["'`“‘](.*)["'`”’]$/s, "$1");
        const note = await memory.delete(reader, key);
        return { text: note ? `Deleted ${codeSpan(note.key)}.` : "No note here has that key." };
      }
      const notes = await (query ? memory.search(reader, query, FOUND) : memory.list(reader, LISTED));
      if (notes.length === 0) return { text: query ? "No note matches." : "There are no notes here yet." };
      const listed = notes.length < LISTED ? "Notes, the latest first." : `The latest ${LISTED} notes.`;
      const lines = notes.map((note) => lineOf(note, query));
      return report(query ? "Matching notes, the best first." : listed, lines.join("\n"), "memory.md");
    },
  };
}

function lineOf(note: Note, query: string): string {
  const about = `(${bylineOf(note)}${isPrivate(note) ? ", private" : ""})`;
  return `- ${codeSpan(note.key)} ${escapeMarkdown(`${about}: ${previewOf(note, 200, query)}`)}`;
}

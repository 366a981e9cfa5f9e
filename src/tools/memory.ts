import { z } from "zod";
import type { Note } from "../core/ports/notes.ts";
import { defineTool, type Tool, type ToolResult } from "../core/ports/tool.ts";
import { dayOf } from "../core/thread/byline.ts";
import { bylineOf, type Memory, previewOf } from "../memory/index.ts";
import { isPrivate, readerOf } from "../memory/privacy.ts";

const LISTED = 50;
const FOUND = 5;
const SAME = 0.95;
const key = z.string();

export function memoryTools(memory: Memory): Tool[] {
  return [
    defineTool({
      name: "memory_write",
      alias: "memory_update",
      description: "Save or replace a note that outlasts this thread.",
      // Models often give a number or a list where text is asked for.
      schema: z.object({
        key,
        value: z.preprocess((given) => (typeof given === "string" ? given : JSON.stringify(given)), z.string()),
      }),
      effect: "repeatable",
      async run({ key, value }, { state }) {
        const { place, owner } = readerOf(state);
        const { note, similar } = await memory.write(place, owner, key, value);
        const hints = similar.slice(0, 3).map(({ note: other, similarity }) => {
          const advice = similarity >= SAME ? "Consolidate: keep one and delete the other" : "Consider merging them";
          return `It is ${Math.floor(similarity * 100 + 1e-4)}% similar to "${other.key}": ${previewOf(other, 200)}\n${advice}.`;
        });
        // Only a private place sees private notes, and its own note is private too.
        return showing([note], [`Saved "${note.key}".`, ...hints].join("\n"));
      },
    }),
    defineTool({
      name: "memory_read",
      description: "Read a note.",
      schema: z.object({ key }),
      effect: "none",
      async run({ key }, context) {
        const reader = readerOf(context.state);
        const note = await memory.read(reader, key);
        if (note) return { ...showing([note], `${note.value}\n(saved for ${bylineOf(note)})`), output: note.value };
        const others = await memory.search(reader, key, FOUND);
        const hint = others.length > 0 ? ` Similar keys: ${others.map((other) => `"${other.key}"`).join(", ")}` : "";
        return { ...showing(others, `No note has that key.${hint}`), failed: true };
      },
    }),
    defineTool({
      name: "memory_list",
      description: "List the notes' keys.",
      schema: z.object({}),
      effect: "none",
      async run(_, context) {
        const notes = await memory.list(readerOf(context.state), LISTED + 1);
        const lines = notes.slice(0, LISTED).map((note) => `${note.key}: ${previewOf(note, 60)}`);
        if (notes.length > LISTED) lines.push("There are older notes too. Find them with memory_search.");
        return showing(notes, lines.join("\n") || "There are no notes yet.");
      },
    }),
    defineTool({
      name: "memory_search",
      description: "Search the notes.",
      schema: z.object({ query: z.string() }),
      effect: "none",
      async run({ query }, context) {
        const notes = await memory.search(readerOf(context.state), query, FOUND);
        // When code made the call, it reads only what is cited, so each note becomes a source.
        for (const { key, value, at } of context.focus ? notes : [])
          await context.cite({ address: `note: ${key}`, title: key, text: value, date: dayOf(at) });
        const lines = notes.map((note) => `${note.key} (${bylineOf(note)}): ${previewOf(note, 400, query)}`);
        return showing(notes, lines.join("\n") || "No note matches.");
      },
    }),
    defineTool({
      name: "memory_delete",
      description: "Delete a note.",
      schema: z.object({ key }),
      effect: "repeatable",
      async run({ key }, context) {
        const note = await memory.delete(readerOf(context.state), key);
        return note ? showing([note], `Deleted "${note.key}".`) : { text: "No note has that key." };
      },
    }),
  ].map((tool) => ({ ...tool, group: "memory" }));
}

function showing(notes: Note[], text: string): ToolResult {
  return notes.some(isPrivate) ? { text, origin: "private" } : { text };
}

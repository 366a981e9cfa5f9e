import { z } from "zod";
import type { Message } from "../core/messages.ts";
import { lengthOf, sliceOf } from "../core/parts.ts";
import type { Records } from "../core/ports/store.ts";
import { getText } from "../core/ports/texts.ts";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import { READ_ON, wholeKey } from "../core/prompt/excerpt.ts";
import { head, MOST_CHARS_A_TOKEN } from "../core/tokens.ts";

/** Each message is searched once, however long the run. */
const searched = new WeakMap<Message, boolean>();

function isCut(message: Message): boolean {
  if (!searched.has(message)) searched.set(message, message.text.includes(READ_ON));
  return searched.get(message) === true;
}

export function readMoreTool(records: Records): Tool {
  return defineTool({
    name: "read_more",
    description: "Read a part that was left out.",
    schema: z.object({ id: z.string(), from: z.number().default(0) }),
    effect: "none",
    helps: ({ transcript, summary }) => summary !== undefined || transcript.some(({ message }) => isCut(message)),
    async run({ id, from }, { state, maxTokens }) {
      const whole = await getText(records, wholeKey(state.id, id));
      if (whole === undefined)
        throw new Error(`nothing is stored as "${id}". Use the id from the note about what was left out.`);
      const length = lengthOf(whole);
      if (from < 0 || from >= length) throw new Error(`from must be between 0 and ${length - 1}.`);
      const part = head(sliceOf(whole, Math.floor(from), from + maxTokens * MOST_CHARS_A_TOKEN), maxTokens - 40);
      const next = Math.floor(from) + part.length;
      return {
        text: `${part}\n[${next < length ? `It goes on: from ${next} of ${length}.` : "That is the end."}]`,
      };
    },
  });
}

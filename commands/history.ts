import { type Command, report } from "../src/chat/intake/command.ts";
import { messagesOf, textOf } from "../src/core/prompt/prompt.ts";
import { codeBlock } from "../src/markdown/text.ts";

export const history: Command = {
  name: "history",
  description: "Show every message in the model's context",
  thread: "latest",
  run({ state }) {
    const messages = messagesOf(state);
    if (messages.length === 0) return { text: "The model's context is empty here." };
    const body = messages.map((message, index) => `${index + 1}. [${message.role}] ${textOf(message)}`).join("\n\n");
    return report(`The model's context holds ${messages.length} messages.`, codeBlock(body), "history.md");
  },
};

import { type Command, report } from "../src/chat/intake/command.ts";
import { sourceList } from "../src/citations/review.ts";

export const sources: Command = {
  name: "sources",
  description: "List every search result, page and attachment in this thread",
  thread: "latest",
  run: ({ state }) =>
    state.sources.length
      ? report("The sources of this thread.", sourceList(state.sources), "sources.md")
      : { text: "This thread has no sources yet." },
};

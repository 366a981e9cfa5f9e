import { type Command, report } from "../src/chat/intake/command.ts";
import { briefOf } from "../src/modes/research/index.ts";

export const brief: Command = {
  name: "brief",
  description: "Show the findings, conflicts, open questions and sources",
  thread: "latest",
  async run({ services, state }) {
    if (state.research.findings.length === 0)
      return { text: "This thread has no findings yet. `/research GOAL` gathers some." };
    const events = (await services.journal.read(state.id)).map(({ event }) => event);
    const sinceClear = events.slice(events.findLastIndex(({ type }) => type === "clear") + 1);
    return report("The brief of this thread.", briefOf(state, sinceClear), "brief.md");
  },
};

import { type Command, report } from "../src/chat/intake/command.ts";
import { UserError } from "../src/core/errors.ts";
import { type Item, type Library, originOf } from "../src/library/index.ts";
import { codeSpan, escapeMarkdown } from "../src/markdown/text.ts";
import { previewOf } from "../src/memory/index.ts";

const LISTED = 100;
const KINDS: Item["kind"][] = ["file", "report", "finding", "page"];
const EMPTY = "The library has nothing here yet. It fills with the files that people give me, and with my research.";

export function libraryCommand(library: Library): Command {
  return {
    name: "library",
    description: "List, search or remove the files, pages, findings and reports that can be used here",
    argument: { name: "query", description: "Words to search for, or: remove ID", required: false },
    thread: "none",
    async run({ place, caller, argument }) {
      const reader = { place, asker: caller.id };
      const [, verb = "", query = ""] =
        /^(?:(remove|delete|search|list$)(?:\s+|$))?(.*)$/is.exec(argument.trim()) ?? [];
      if (/remove|delete/i.test(verb)) {
        // People paste an id with the marks that they saw around it.
        const id = /^\W*([\da-f]{12})\W*$/.exec(query.toLowerCase())?.[1];
        if (!id) throw new UserError("Say which, by the id that `/agent library` shows: `/agent library remove ID`");
        const item = await library.remove(reader, id);
        return { text: item ? `Removed ${codeSpan(item.title)} from the library.` : "Nothing here has that id." };
      }
      if (query) {
        const lines = (await library.search(reader, query)).map(({ item, passages: [best] }) => {
          return `${lineOf(item)}\n  ${escapeMarkdown(previewOf({ value: best?.text ?? "" }, 200, query))}`;
        });
        if (lines.length === 0) return { text: "Nothing in the library matches." };
        return report("Matches in the library, the best first.", lines.join("\n"), "library.md");
      }
      // Each kind has its own limit, or the pages of one day's research would crowd out every file.
      const lists = await Promise.all(KINDS.map((kind) => library.list(reader, kind, LISTED)));
      const lines = lists.flat().map(lineOf);
      if (lines.length === 0) return { text: EMPTY };
      return report(
        `The library, with up to ${LISTED} of each kind, the latest first.`,
        lines.join("\n"),
        "library.md",
      );
    },
  };
}

function lineOf(item: Item): string {
  const link = item.url ? ` <${item.url.replace(/[<>\s]/g, encodeURI)}>` : "";
  return `- ${codeSpan(item.id)} ${escapeMarkdown(`${item.title} (${originOf(item)})`)}${link}`;
}

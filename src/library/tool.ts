import { z } from "zod";
import { defineTool, type Tool } from "../core/ports/tool.ts";
import { dayOf } from "../core/thread/byline.ts";
import { tokensIn } from "../core/tokens.ts";
import { GAP } from "../documents/passages.ts";
import { isAboutTeam } from "../documents/team-words.ts";
import { readerOf } from "../memory/privacy.ts";
import { type Found, type Item, type Library, originOf } from "./index.ts";

const MOST_ITEMS = 5;
const HEADING_TOKENS = 80;

export function libraryTool(library: Library): Tool {
  return defineTool({
    name: "search_library",
    group: "team",
    helps: ({ groups, run }) => groups.includes("team") || isAboutTeam(run?.task ?? ""),
    description: "Search the team's files, and the pages, findings and reports of other threads.",
    schema: z.object({ query: z.string() }),
    effect: "none",
    async run({ query }, { state, maxTokens, focus, cite }) {
      const all = await library.search(readerOf(state), query, state.id);
      // Code takes what is cited as evidence, and findings and reports only summarise theirs.
      const found = focus
        ? all.filter(({ item }) => item.kind === "file" || item.kind === "page").slice(0, MOST_ITEMS)
        : fitted(all.slice(0, MOST_ITEMS), maxTokens);
      if (found.length === 0) return { text: "Nothing in the library matches." };
      const entries: string[] = [];
      for (const one of found) {
        const { title, url, published, at, message } = one.item;
        const text = textOf(one);
        const number = await cite({
          address: url ?? addressOf(one.item),
          title,
          text,
          date: url ? published : dayOf(at),
          message,
        });
        entries.push([`[${number}] ${title} (${originOf(one.item)})`, url, text].filter(Boolean).join("\n"));
      }
      const secret = found.some(({ item }) => item.confidential || !isPublic(item));
      return { text: entries.join("\n\n"), ...(secret && { origin: "team" }) };
    },
  });
}

function isPublic({ place }: Item): boolean {
  return place.visibility === "public" && !place.privateThread;
}

/** A list of sources shows only the address of what is not a web page, so the address tells where it came from. */
function addressOf(item: Item): string {
  return `${item.title} (${originOf(item)}, library ${item.id})`;
}

/** Each item's best passage has a place before any item's second. The best of all is always given. */
function fitted(found: Found[], tokens: number): Found[] {
  const kept = found.map(({ item }): Found => ({ item, passages: [] }));
  const ranked = found.flatMap(({ passages }, nth) => passages.map((passage, rank) => ({ passage, nth, rank })));
  let left = tokens;
  for (const [at, { passage, nth, rank }] of ranked.sort((one, other) => one.rank - other.rank).entries()) {
    left -= tokensIn(passage.text) + (rank === 0 ? HEADING_TOKENS : tokensIn(GAP));
    if (left < 0 && at > 0) break;
    kept[nth]?.passages.push(passage);
  }
  return kept.filter(({ passages }) => passages.length > 0);
}

/** The passages in their own order, with a mark where text is left out. */
function textOf({ passages }: Found): string {
  const sorted = passages.toSorted((one, other) => one.position - other.position);
  return sorted
    .map(({ position, text }, at) =>
      at === 0 || sorted[at - 1]?.position === position - 1 ? text : `\n${GAP}\n${text}`,
    )
    .join("")
    .trim();
}

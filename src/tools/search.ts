import { z } from "zod";
import { defineTool, type Tool } from "../core/tool.ts";
import type { Search } from "../web/search.ts";

export function searchTool(search: Search): Tool {
  return defineTool({
    name: "web_search",
    description: "Search the web for current facts.",
    schema: z.object({ query: z.string() }),
    effect: "none",
    async run({ query }, { signal }) {
      const results = await search(query, signal);
      const entries = results.map(({ title, url, snippet }, at) => `${at + 1}. ${title}\n${url}\n${snippet}`.trim());
      return { text: entries.join("\n\n") || "No results. Try other words." };
    },
  });
}

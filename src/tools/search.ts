import { z } from "zod";
import { defineTool, type Tool } from "../core/tool.ts";
import type { Search } from "../web/search/index.ts";

export function searchTool(search: Search): Tool {
  return defineTool({
    name: "web_search",
    description: "Search the web for current facts.",
    schema: z.object({ query: z.string() }),
    effect: "none",
    async run({ query }, { signal, cite }) {
      const results = await search(query, signal);
      const entries: string[] = [];
      for (const { title, url, snippet } of results) {
        const number = await cite({ address: url, title, text: snippet });
        entries.push(`[${number}] ${title}\n${url}\n${snippet}`.trim());
      }
      return { text: entries.join("\n\n") || "No results. Try other words.", origin: "web" };
    },
  });
}

import type { Api } from "../api.ts";
import { MAX_RESULTS } from "../route.ts";

export const api: Api = {
  name: "arXiv",
  origin: "https://export.arxiv.org",
  rate: { requests: 1, seconds: 3, concurrency: 1 },
  // A second try would cost 3 s, so any word matches and relevance sorts.
  queries: (keywords) => [keywords.map((word) => `all:"${word}"`).join(" OR ")],
  async search(query, { get, parse }) {
    const xml = await get("/api/query", { search_query: query, sortBy: "relevance", max_results: MAX_RESULTS });
    return parse({ kind: "arxiv", xml });
  },
};

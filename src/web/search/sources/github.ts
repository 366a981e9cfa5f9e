import { z } from "zod";
import type { Api } from "../api.ts";
import { parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";
import { dateFromText, longest } from "../text.ts";

const repositorySchema = z.object({
  full_name: z.string(),
  html_url: z.string(),
  description: z.string().nullish(),
  created_at: z.string().nullish(),
});
const answerSchema = z.object({ items: z.array(repositorySchema) });

export const api: Api = {
  name: "GitHub",
  origin: "https://api.github.com",
  rate: { requests: 10, seconds: 60, concurrency: 1 },
  // A query may have five operators and 256 characters.
  queries: (keywords) => [keywords.join(" "), longest(keywords, 6).join(" OR ")].map((query) => query.slice(0, 256)),
  async search(q, { get }) {
    const { items } = parseAnswer(answerSchema, await get("/search/repositories", { q, per_page: MAX_RESULTS }));
    return items.map(({ full_name, html_url, description, created_at }) => ({
      title: full_name,
      url: html_url,
      snippet: description ?? "",
      date: dateFromText(created_at),
    }));
  },
};

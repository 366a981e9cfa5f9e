import { z } from "zod";
import type { Api } from "../api.ts";
import { parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";
import { dateFromText } from "../text.ts";

const storySchema = z.object({
  objectID: z.string(),
  title: z.string().nullish(),
  url: z.string().nullish(),
  points: z.number().nullish(),
  num_comments: z.number().nullish(),
  created_at: z.string().nullish(),
});
const answerSchema = z.object({ hits: z.array(storySchema) });

export const api: Api = {
  name: "Hacker News",
  origin: "https://hn.algolia.com",
  rate: { requests: 150, seconds: 60, concurrency: 3 },
  queries: (keywords) => [keywords.join(" ")],
  async search(query, { get }) {
    const json = await get("/api/v1/search", { query, optionalWords: query, tags: "story", hitsPerPage: MAX_RESULTS });
    // The result is the discussion: the date is not that of the page that it links to.
    return parseAnswer(answerSchema, json).hits.map((story) => ({
      title: story.title ?? "",
      url: `https://news.ycombinator.com/item?id=${story.objectID}`,
      snippet: `${story.points ?? 0} points, ${story.num_comments ?? 0} comments. ${story.url ?? ""}`,
      date: dateFromText(story.created_at),
    }));
  },
};

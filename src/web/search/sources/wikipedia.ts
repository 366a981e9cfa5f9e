import { z } from "zod";
import type { Api } from "../api.ts";
import { parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";

const pageSchema = z.object({
  title: z.string(),
  index: z.number(),
  fullurl: z.string(),
  extract: z.string().default(""),
});
/** An error also comes with HTTP 200, and `query` is left out when nothing matches. */
const answerSchema = z.union([
  z.object({ error: z.object({ info: z.string() }) }),
  z.object({ query: z.object({ pages: z.array(pageSchema) }) }),
  z.object({ batchcomplete: z.literal(true), query: z.never().optional() }),
]);

export const api: Api = {
  name: "Wikipedia",
  origin: "https://en.wikipedia.org",
  rate: { requests: 10, seconds: 60, concurrency: 3 },
  politeRate: { requests: 200, seconds: 60, concurrency: 3 },
  // It refuses a query of more than 300 characters.
  queries: (keywords) => [" ", " OR "].map((joint) => keywords.join(joint).slice(0, 300)),
  async search(query, { get }) {
    const json = await get("/w/api.php", {
      action: "query",
      format: "json",
      formatversion: 2,
      generator: "search",
      gsrsearch: query,
      gsrlimit: MAX_RESULTS,
      prop: "extracts|info",
      inprop: "url",
      exintro: 1,
      explaintext: 1,
    });
    const answer = parseAnswer(answerSchema, json);
    if ("error" in answer) throw new Error(`failed (${answer.error.info.slice(0, 200)})`);
    return (answer.query?.pages ?? [])
      .toSorted((one, other) => one.index - other.index)
      .map(({ title, fullurl, extract }) => ({ title, url: fullurl, snippet: extract }));
  },
};

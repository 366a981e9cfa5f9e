import { z } from "zod";
import type { Api } from "../api.ts";
import { parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";
import { dateFromParts } from "../text.ts";

const workSchema = z.object({
  URL: z.string(),
  type: z.string().optional(),
  title: z.array(z.string()).default([]),
  "container-title": z.array(z.string()).default([]),
  abstract: z.string().optional(),
  issued: z.object({ "date-parts": z.array(z.array(z.number().nullable())) }).optional(),
});
const answerSchema = z.object({ message: z.object({ items: z.array(workSchema) }) });

export const api: Api = {
  name: "Crossref",
  origin: "https://api.crossref.org",
  rate: { requests: 1, seconds: 1, concurrency: 1 },
  politeRate: { requests: 3, seconds: 1, concurrency: 3 },
  queries: (keywords) => [keywords.join(" ")],
  async search(query, { get, parse, contact }) {
    const select = Object.keys(workSchema.shape).join(",");
    const json = await get("/works", { query, rows: MAX_RESULTS, select, mailto: contact });
    const results = parseAnswer(answerSchema, json)
      // A component is a figure or a table of another work.
      .message.items.filter(({ type, title }) => type !== "component" && title.length > 0)
      .map((work) => ({
        title: markup(work.title[0]),
        url: work.URL,
        snippet: markup(work.abstract ?? work["container-title"][0]),
        text: markup(work.abstract),
        date: dateFromParts(...(work.issued?.["date-parts"][0] ?? [])),
      }));
    return parse({ kind: "results", results });
  },
};

/** Some publishers escape their markup a second time. */
function markup(text = ""): string {
  return text.replace(/&lt;(\/?(?:i|b|em|strong|sub|sup|p))&gt;/g, "<$1>").replace(/&amp;(#?\w+;)/g, "&$1");
}

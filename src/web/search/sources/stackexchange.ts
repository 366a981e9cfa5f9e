import { z } from "zod";
import type { Api } from "../api.ts";
import { HttpError, parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";
import { dateFromText, longest } from "../text.ts";

const questionSchema = z.object({
  title: z.string(),
  link: z.string(),
  body: z.string().default(""),
  creation_date: z.number(),
});
const answerSchema = z.object({ items: z.array(questionSchema), backoff: z.number().default(0) });

export const api: Api = {
  name: "Stack Exchange",
  origin: "https://api.stackexchange.com",
  rate: { requests: 1, seconds: 1, concurrency: 1 },
  // It has no OR for words, so the second try has fewer.
  queries: (keywords) => [keywords.join(" "), longest(keywords, 3).join(" ")],
  async search(q, { get, parse, pause }) {
    const parameters = { q, site: "stackoverflow", sort: "relevance", pagesize: MAX_RESULTS, filter: "withbody" };
    const json = await get("/2.3/search/advanced", parameters).catch((error: unknown) => {
      // Its limit comes as HTTP 400, with the wait in the message.
      if (!(error instanceof HttpError && error.body.includes("throttle_violation"))) throw error;
      const seconds = Number(error.body.match(/available in (\d+) seconds/)?.[1] ?? 60);
      pause(seconds * 1000);
      throw new Error(`blocked for too many requests; try again in ${seconds} s`);
    });
    const { items, backoff } = parseAnswer(answerSchema, json);
    pause(backoff * 1000);
    const results = items.map(({ title, link, body, creation_date }) => ({
      title,
      url: link,
      snippet: body,
      date: dateFromText(new Date(creation_date * 1000).toJSON()),
    }));
    return parse({ kind: "results", results });
  },
};

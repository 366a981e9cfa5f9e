import { z } from "zod";
import type { Api } from "../api.ts";
import { parseAnswer } from "../request.ts";
import { MAX_RESULTS } from "../route.ts";

const answerSchema = z.object({ esearchresult: z.object({ idlist: z.array(z.string()) }) });

export const api: Api = {
  name: "PubMed",
  origin: "https://eutils.ncbi.nlm.nih.gov",
  rate: { requests: 3, seconds: 1, concurrency: 3 },
  queries: (keywords) => [keywords.join(" "), keywords.join(" OR ")],
  async search(term, { get, parse, contact }) {
    const common = { db: "pubmed", tool: "threadwright", email: contact };
    const parameters = { ...common, term, sort: "relevance", retmax: MAX_RESULTS, retmode: "json" };
    const ids = parseAnswer(answerSchema, await get("/entrez/eutils/esearch.fcgi", parameters)).esearchresult.idlist;
    if (ids.length === 0) return [];
    const xml = await get("/entrez/eutils/efetch.fcgi", { ...common, id: ids.join(","), retmode: "xml" });
    return parse({ kind: "pubmed", xml, ids });
  },
};

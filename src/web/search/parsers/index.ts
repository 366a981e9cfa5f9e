import { jobAt } from "../../../isolate/job.ts";

/** Markup from a search service is parsed in the isolate. */
export const PARSERS = {
  arxiv: jobAt<typeof import("./arxiv.ts")>("./arxiv.ts", import.meta.url),
  duckduckgo: jobAt<typeof import("./duckduckgo.ts")>("./duckduckgo.ts", import.meta.url),
  plainText: jobAt<typeof import("./plain-text.ts")>("./plain-text.ts", import.meta.url),
  pubmed: jobAt<typeof import("./pubmed.ts")>("./pubmed.ts", import.meta.url),
};

/**
 * Work that can hang or exhaust memory on outside input. Each job is a module that exports `run(input)`, loaded in
 * the child on first use. Input and output must survive a structured clone.
 */
export const jobs = {
  picture: () => import("../pictures/job.ts"),
  javascript: () => import("../tools/javascript/job.ts"),
  calculate: () => import("../tools/calculate/job.ts"),
  document: () => import("../documents/formats/job.ts"),
  duckduckgo: () => import("../web/search/parsers/duckduckgo.ts"),
  arxiv: () => import("../web/search/parsers/arxiv.ts"),
  pubmed: () => import("../web/search/parsers/pubmed.ts"),
  plainText: () => import("../web/search/parsers/plain-text.ts"),
};

export type JobName = keyof typeof jobs;
type Run<Job extends JobName> = Awaited<ReturnType<(typeof jobs)[Job]>>["run"];
export type JobInput<Job extends JobName> = Parameters<Run<Job>>[0];
export type JobOutput<Job extends JobName> = Awaited<ReturnType<Run<Job>>>;

export interface JobRequest {
  job: JobName;
  input: unknown;
}

export type JobReply = { type: "loaded" } | { type: "done"; output: unknown } | { type: "failed"; message: string };

/**
 * Work that can hang or exhaust memory on outside input. Each job is a module that exports `run(input)`, loaded in
 * the child on first use. Input and output must survive a structured clone.
 */
export const jobs = {
  picture: () => import("./jobs/picture.ts"),
  javascript: () => import("./jobs/javascript.ts"),
  calculate: () => import("./jobs/calculate.ts"),
  document: () => import("./jobs/document.ts"),
  duckduckgo: () => import("./jobs/duckduckgo.ts"),
  arxiv: () => import("./jobs/arxiv.ts"),
  pubmed: () => import("./jobs/pubmed.ts"),
  plainText: () => import("./jobs/plain-text.ts"),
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

/**
 * Work that can hang or exhaust memory on outside input. It is a module that exports `run(input)`, which the child
 * process loads on first use. Input and output must survive a structured clone, and hold no bigint.
 */
export interface Job<Input, Output> {
  /** The address of the built module. */
  module: string;
  /** Never set. It carries the job's types to `Isolate.run`. */
  types?: (input: Input) => Output;
}

/** Names a job without loading it: `jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url)`. */
export function jobAt<Module extends { run(input: never): unknown }>(
  path: string,
  from: string,
): Job<Parameters<Module["run"]>[0], Awaited<ReturnType<Module["run"]>>> {
  return { module: builtFile(path, from).href };
}

/** A child process runs the build, whether its parent runs from dist/src/ or, as in tests, from src/. */
export function builtFile(path: string, from: string): URL {
  const built = from.endsWith(".ts") ? from.replace(/^(.*)\/src\//, "$1/dist/src/") : from;
  return new URL(path.replace(/\.ts$/, ".js"), built);
}

export interface JobRequest {
  module: string;
  input: unknown;
}

export type JobReply = { type: "loaded" } | { type: "done"; output: unknown } | { type: "failed"; message: string };

import { run } from "../../src/documents/formats/job.ts";

/** Reads in this process, which is quicker than through the isolate. */
export const textOf = async (name: string, bytes: Uint8Array | string, more = {}) =>
  (await run({ name, bytes: Buffer.from(bytes), ...more })).text;

export const page = (body: string, head = "") =>
  run({
    name: "page",
    url: "https://example.org/a/b",
    mediaType: "text/html",
    bytes: Buffer.from(`<!doctype html><html><head><title>Harbour</title>${head}</head><body>${body}</body></html>`),
  });

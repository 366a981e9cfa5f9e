import { messageOf, UserError } from "../core/errors.ts";
import { MAX_FILE_BYTES } from "../core/ports/workspace.ts";
import type { Isolate } from "../isolate/index.ts";
import { jobAt } from "../isolate/job.ts";
import type { RawDocument, ReadDocument } from "./formats/job.ts";

const DOCUMENT_JOB = jobAt<typeof import("./formats/job.ts")>("./formats/job.ts", import.meta.url);
const TIMEOUT_MS = 30_000;
const MAX_TITLE = 150;
export const TOO_LARGE = `It is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`;

/** A page or file as Markdown or text. Whatever cannot be read is a UserError that says why. */
export async function readDocument(isolate: Isolate, raw: RawDocument, signal: AbortSignal): Promise<ReadDocument> {
  try {
    if (raw.bytes.length > MAX_FILE_BYTES) throw new Error(`${TOO_LARGE} Split it, or send the part that matters.`);
    const limits = { signal, timeoutMs: TIMEOUT_MS, bytes: raw.bytes.length };
    const { title, ...content } = await isolate.run(DOCUMENT_JOB, raw, limits);
    return { title: [...title.replace(/\s+/g, " ").trim()].slice(0, MAX_TITLE).join("") || raw.name, ...content };
  } catch (cause) {
    signal.throwIfAborted();
    throw new UserError(`${raw.name} cannot be read. ${messageOf(cause)}`, { cause });
  }
}

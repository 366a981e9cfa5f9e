// Makes PDF, Word, Excel and HTML files of Markdown.
import { posix } from "node:path";
import { messageOf, UserError } from "../core/errors.ts";
import type { Workspace } from "../core/ports/workspace.ts";
import type { ThreadId } from "../core/thread/place.ts";
import type { Isolate } from "../isolate/index.ts";
import { jobAt } from "../isolate/job.ts";
import { fitImage } from "../pictures/fit.ts";
import type { Draft, Format, Pictures } from "./job.ts";
import { picturesIn } from "./outline.ts";

const JOB = jobAt<typeof import("./job.ts")>("./job.ts", import.meta.url);
const FORMATS: Format[] = ["pdf", "docx", "xlsx", "html"];
const LIMITS = { characters: 300_000, pictures: 20, ms: 60_000 };

export interface MadeDocument {
  bytes: Uint8Array;
  /** Why each picture that is missing from it was left out. */
  leftOut: string[];
}

/** The name's extension decides the format. Pictures come from the thread's workspace. A refusal is a UserError. */
export type MakeDocument = (
  thread: ThreadId,
  name: string,
  draft: Draft,
  signal?: AbortSignal,
) => Promise<MadeDocument>;

function documentFormatOf(path: string): Format | undefined {
  const extension = posix.extname(path).slice(1).toLowerCase();
  return FORMATS.find((format) => format === (extension === "htm" ? "html" : extension));
}

/** Refuses at once what no format can take. */
export function checkDocument(name: string, markdown: string): Format {
  const format = documentFormatOf(name);
  if (!format) throw new UserError("End the name in .docx, .pdf, .xlsx or .html. For a text file, use write_file.");
  if (!markdown.trim()) throw new UserError("The document is empty. Give its whole text, in Markdown.");
  if (markdown.length > LIMITS.characters)
    throw new UserError(
      `A document can hold ${LIMITS.characters.toLocaleString("en")} characters. Split it, or save a long table as .csv.`,
    );
  return format;
}

export function documentMaker(isolate: Isolate, workspace: Workspace): MakeDocument {
  return async (thread, name, draft, signal = new AbortController().signal) => {
    const format = checkDocument(name, draft.markdown);
    const wanted = picturesIn(draft.markdown);
    if (wanted.length > LIMITS.pictures)
      throw new UserError(`A document can hold ${LIMITS.pictures} pictures. Split it.`);
    const pictures: Pictures = new Map();
    const leftOut: string[] = [];
    for (const path of wanted) {
      try {
        if (URL.canParse(path)) throw new UserError("Pictures come only from the workspace.");
        const { base64, mediaType } = await fitImage(isolate, await workspace.read(thread, path), signal);
        pictures.set(path, { bytes: Buffer.from(base64, "base64"), type: mediaType === "image/png" ? "png" : "jpeg" });
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        leftOut.push(`The picture ${path.slice(0, 100)} is left out. ${error.message}`);
      }
    }
    const input = { ...draft, format, pictures, name: posix.parse(name).name.replace(/[-_]+/g, " ") };
    const bytes = await isolate.run(JOB, input, { signal, timeoutMs: LIMITS.ms }).catch((cause: unknown) => {
      throw new UserError(messageOf(cause), { cause });
    });
    return { bytes, leftOut };
  };
}

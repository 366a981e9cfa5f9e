// What a document that code makes of a thread is called.
import type { Draft } from "./job.ts";

const TITLE_CHARS = 140;

/** The request is the title, and the date stands below it. */
export function headOf(request: string, at: number): Required<Omit<Draft, "markdown">> {
  const [line = ""] = request.trim().split("\n", 1);
  const short = line.length > TITLE_CHARS ? `${line.slice(0, TITLE_CHARS).replace(/\s+\S{0,30}$/, "")}…` : line;
  // A name such as iPhone keeps its spelling.
  const title = short.replace(/^\p{Ll}(?!\S*\p{Lu})/u, (first) => first.toUpperCase()).replace(/\.$/, "");
  const date = new Date(at).toLocaleDateString("en-GB", { dateStyle: "long" });
  return { title: title || "Report", subtitle: date };
}

export function fileNameOf(title: string, extension: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return `${[...words.slice(0, 6).join("-")].slice(0, 50).join("") || "report"}.${extension}`;
}

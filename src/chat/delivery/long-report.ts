// A report that would fill a screen with messages is posted as its opening, with all of it attached.
import { MARK } from "../../citations/marks.ts";
import { withoutSourceList } from "../../citations/review.ts";
import { citationsIn } from "../../citations/syntax.ts";
import { UserError } from "../../core/errors.ts";
import type { ThreadId } from "../../core/thread/place.ts";
import { parse } from "../../markdown/parse.ts";
import { sentencesOf } from "../../markdown/sentences.ts";
import type { MakeDocument } from "../../reports/index.ts";
import { fileNameOf, headOf } from "../../reports/title.ts";
import type { FileData } from "../platform.ts";
import type { View } from "../views.ts";

/** More than this takes three messages on Discord. */
const LONG_CHARS = 4000;
const OPENING_CHARS = 900;

/** Gives nothing for any other view, or when no document can be made of it. The reply is then posted whole. */
export async function asAttachment(
  view: View,
  thread: ThreadId,
  makeDocument: MakeDocument,
): Promise<{ opening: string; file: FileData } | undefined> {
  if (view.kind !== "answer" || !view.report || withoutSourceList(view.text).length <= LONG_CHARS) return undefined;
  const head = headOf(view.report.request, view.report.at);
  // Word draws the scripts that the PDF's font lacks.
  for (const format of ["pdf", "docx"]) {
    const name = fileNameOf(head.title, format);
    try {
      const { bytes } = await makeDocument(thread, name, { ...head, markdown: view.text });
      return { opening: openingOf(view.text), file: { name, bytes } };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  }
  return undefined;
}

/** The first blocks, with the sources that they cite. People who read no further still hear of the warnings below. */
function openingOf(report: string): string {
  const body = withoutSourceList(report);
  const blocks = parse(body).filter(({ type }) => type !== "space");
  const isHeading = (raw = ""): boolean => /^(?:#|\*\*[^*\n]+\*\*:?\s*$)/.test(raw);
  const kept: string[] = [];
  for (const { type, raw } of blocks) {
    const room = OPENING_CHARS - kept.join("").length;
    if (raw.length > room && type === "paragraph" && kept.every(isHeading)) kept.push(firstSentences(raw, room));
    if (raw.length > room) break;
    kept.push(raw.trim());
  }
  while (kept.length > 0 && (!kept.at(-1) || isHeading(kept.at(-1)) || kept.at(-1)?.endsWith(":"))) kept.pop();

  const opening = kept.join("\n\n");
  const cited = new Set(citationsIn(opening).flatMap(({ numbers }) => numbers));
  const entries = report.slice(body.length).split("\n");
  const sources = entries.filter((line) => cited.has(Number(/^- \[(\d+)\]/.exec(line)?.[1])));
  const warnings = blocks.flatMap(({ raw }) => (raw.startsWith("⚠️") && !kept.includes(raw.trim()) ? raw.trim() : []));
  const marks = body.match(MARK)?.length ?? 0;
  const marked = marks > 0 ? ` The citation check marked ${marks} place${marks === 1 ? "" : "s"} in it with ⚠️.` : "";
  return [opening, ...warnings, sources.join("\n"), `📄 The whole report is attached.${marked}`]
    .filter(Boolean)
    .join("\n\n");
}

function firstSentences(paragraph: string, room: number): string {
  return paragraph.slice(0, sentencesOf(paragraph).findLast(({ end }) => end <= room)?.end ?? 0);
}

import type { RunningState } from "../../core/thread/state.ts";

const MAKES = /\b(?:save|export|write|make|create|put|turn|convert|give|send|draft|prepare|generate)\b/i;
const ASKS_HOW = /^(?:how|what|why)\b|\b(?:script|function|program|code|command|python|javascript|macro|formula)\b/i;
const NAME = /(?<![\p{L}\p{N}_./-])[\p{L}\p{N}_-]{1,60}\.(?:csv|xlsx|docx|pdf)\b/giu;
/** "As a PDF" and "a Word document" ask for one. "The PDF" and "this spreadsheet" speak of one that exists. */
const FORMAT =
  /\b(?:(?:as|to|into|in) (?:an? )?|an? (?:[\w-]+ ){0,2}?)\.?(pdf|docx|xlsx|csv|excel|spreadsheet|word(?= (?:doc|file))|word(?<=(?:as|to|into|in) word))\b/i;
/** These speak of a format, and want no file: "tips for charts in Excel", "an email asking Bob to send a PDF". */
const ONLY_MENTIONS =
  /\b(?:tips?|tricks?|shortcuts?|how to)\b.{0,80}? in (?:excel|word)\b|\b(?:asking|telling|reminding) \S+ to .*/gi;
const EXTENSIONS: Record<string, string> = { excel: "xlsx", spreadsheet: "xlsx", word: "docx" };

/** The name of the file that the request asks to have made, if it asks for one. `stem` names it when the request does not. */
export function fileAskedFor({ run: { task }, files, sources }: RunningState, stem: string): string | undefined {
  if (!MAKES.test(task) || ASKS_HOW.test(task)) return undefined;
  const asked = task.replace(ONLY_MENTIONS, "");
  // Of an attachment's name with a space in it, only the last word is matched.
  const isSource = (name: string): boolean =>
    sources.some(({ address }) => address.toLowerCase().split(" ").at(-1) === name.toLowerCase());
  const named = asked.match(NAME)?.findLast((name) => !isSource(name));
  const format = FORMAT.exec(asked)?.[1]?.toLowerCase();
  if (named || !format) return named;
  for (let copy = 1; ; copy++) {
    const path = `${stem}${copy > 1 ? `-${copy}` : ""}.${EXTENSIONS[format] ?? format}`;
    if (!files.has(path)) return path;
  }
}

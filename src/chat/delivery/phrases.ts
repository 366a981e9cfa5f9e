// Says what a call did, in people's words and in a line. `inspect` has the whole of it.

import type { ResultStatus } from "../../core/thread/events.ts";
import { cutAt } from "../../core/tokens.ts";
import { codeBlock, codeSpan, escapeMarkdown } from "../../markdown/text.ts";
import type { ActionView } from "../views.ts";

const CHARS = { subject: 120, outcome: 140, output: 300 };
const OUTPUT_LINES = 3;

export const RESULT_ICONS: Record<ResultStatus, string> = {
  ok: "↳",
  failed: "⚠️",
  invalid: "⚠️",
  denied: "❌",
  expired: "⌛",
  stopped: "⏹️",
  unknown: "❓",
};

/** How a call's result is shown: its first line as `words`, its start as `code`, its `title` in the subject's place, or not at all. */
type Shown = "words" | "code" | "title" | "none";
type Phrase = [icon: string, doing: string, done: string, shown: Shown];

const PHRASES: Record<string, Phrase> = {
  web_search: ["🔎", "Searching", "Searched", "words"],
  search_chat: ["💬", "Searching the chat for", "Searched the chat for", "words"],
  search_library: ["📚", "Searching the library for", "Searched the library for", "words"],
  read_page: ["📄", "Reading", "Read", "title"],
  read_file: ["📄", "Reading", "Read", "none"],
  read_chat: ["💬", "Reading the chat", "Read the chat", "words"],
  calculate: ["🧮", "Calculating", "Calculated", "code"],
  query_table: ["📊", "Querying", "Queried", "code"],
  javascript: ["💻", "Running", "Ran", "code"],
  python: ["🐍", "Running", "Ran", "code"],
  shell: ["💻", "Running", "Ran", "code"],
  write_file: ["💾", "Saving", "Saved", "none"],
  write_document: ["💾", "Writing", "Wrote", "none"],
  chart: ["📊", "Drawing a chart", "Drew a chart", "none"],
  record_finding: ["💡", "Noting", "Noted", "none"],
  memory_write: ["🧠", "Saving the note", "Saved the note", "none"],
  memory_update: ["🧠", "Saving the note", "Saved the note", "none"],
  memory_read: ["🧠", "Reading the note", "Read the note", "none"],
  memory_search: ["🧠", "Searching my notes for", "Searched my notes for", "words"],
  memory_delete: ["🧠", "Deleting the note", "Deleted the note", "none"],
};
/** The verb says it all. */
const NO_SUBJECT = ["read_chat", "chart"];

export function oneLine(text: string, chars: number): string {
  const letters = [
    ...text
      .slice(0, chars * 8)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return letters.length > chars ? `${letters.slice(0, chars).join("").trimEnd()}…` : letters.join("");
}

export function phraseOf(action: ActionView): string {
  const { tool, progress, result } = action;
  const [icon, doing, done, shown] = phraseFor(tool);
  const what = (verb: string): string => [icon, verb, subjectOf(action)].filter(Boolean).join(" ");
  if (!result) return `${what(doing)}…${progress ? ` ${escapeMarkdown(progress)}` : ""}`;
  const { status, preview } = result;
  const isOutput = shown === "code" && !preview.startsWith("Error from") && (status === "ok" || status === "failed");
  if (isOutput) return `${what(done)}${status === "ok" ? "" : " ⚠️"}${outputOf(preview)}`;
  if (status !== "ok")
    return `${what(doing)} ${RESULT_ICONS[status]} ${escapeMarkdown(oneLine(preview.replace(/^Error from \S+ /, ""), CHARS.output))}`;
  if (shown !== "words") return what(done);
  const [first = "", ...rest] = preview.replace(/^\[\d+\] |^Searched /, "").split("\n");
  const remarks = rest
    .filter((line) => /^(?:Also|Not) searched/.test(line))
    .map((line) => `${line.startsWith("Not") ? "⚠️" : "·"} ${oneLine(line, CHARS.output)}`);
  return `${what(done)}: ${escapeMarkdown([oneLine(first.replace(/^(\d+ results?): ([^;]*).*/, "$1, led by $2").replace(/^1 result, led by/, "1 result,"), CHARS.outcome), ...remarks].join(" "))}`;
}

/** Searches or readings that went well share one line. Gives nothing for any other set of calls. */
export function sharedPhraseOf(actions: ActionView[]): string | undefined {
  const [first] = actions;
  const isPlain = ({ tool, result }: ActionView): boolean =>
    tool === first?.tool && result?.status === "ok" && !result.preview.includes("\nNot searched");
  if (!first || actions.length < 2 || !["web_search", "read_page"].includes(first.tool) || !actions.every(isPlain))
    return undefined;
  const [icon, , done] = phraseFor(first.tool);
  return `${icon} ${done} ${actions.map((action) => subjectOf(action, 50)).join(", ")}`;
}

function phraseFor(tool: string): Phrase {
  const name = `**${escapeMarkdown(oneLine(tool, 64))}**`;
  return (Object.hasOwn(PHRASES, tool) && PHRASES[tool]) || ["🔧", `Using ${name}`, `Used ${name}`, "code"];
}

function subjectOf({ tool, subject, input, result }: ActionView, chars = CHARS.subject): string {
  const [icon, , , shown] = phraseFor(tool);
  const title = shown === "title" && result?.status === "ok" ? /^\[\d+\] (.*)/.exec(result.preview)?.[1] : undefined;
  const text = oneLine(title ?? (icon === "🔧" ? input : subject), chars);
  if (!text || NO_SUBJECT.includes(tool)) return "";
  // An address stays code, so that it is no link.
  return shown === "code" || text.includes("://") ? codeSpan(text) : `*${escapeMarkdown(text)}*`;
}

function outputOf(text: string): string {
  const lines = text.trim().split("\n");
  if (!lines[0]) return ": no output";
  if (lines.length === 1 && lines[0].length <= CHARS.outcome) return `: ${codeSpan(lines[0])}`;
  const kept = cutAt(lines.slice(0, OUTPUT_LINES).join("\n"), CHARS.output);
  const more =
    kept.length < text.trim().length
      ? ` (the start of ${lines.length > 1 ? `${lines.length} lines` : "it"}; \`inspect\` has more)`
      : "";
  return `${more}:\n${codeBlock(kept)}`;
}

export const ZERO_WIDTH_SPACE = "\u200b";

/** A fenced block that holds any text. */
export function codeBlock(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${fence}${language.replace(/[`\s]/g, "")}\n${text}\n${fence}`;
}

/** Inline code that holds any text. Markdown allows no line break there, so each becomes a space. */
export function codeSpan(text: string): string {
  const line = text.replace(/\r\n?|\n/g, " ") || " ";
  const ticks = "`".repeat(longestBacktickRun(line) + 1);
  const padding = line.trim() && /^[` ]|[` ]$/.test(line) ? " " : "";
  return `${ticks}${padding}${line}${padding}${ticks}`;
}

/** Makes a name or a title read as typed. URLs are skipped, because a backslash would become part of the address. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(
      /(https?:\/\/[\w./?=&%#~+:@-]+)|(?<![a-z\d])_|_(?![a-z\d])|[\\`*~[\]<>|]|&(?=#?\w{1,8};)/gi,
      (mark, url) => (url ? mark : `\\${mark}`),
    )
    .replace(/^( {0,3})([#+=-])/gm, "$1\\$2")
    .replace(/^( {0,3}\d{1,9})([.)])(?=\s|$)/gm, "$1\\$2");
}

/** Breaks every scheme, and every host name because Slack links bare ones, however Markdown spells them. */
export function disableLinks(markdown: string): string {
  return markdown
    .replace(/&(?=#)/g, `&${ZERO_WIDTH_SPACE}`)
    .replace(/\\?:(?=\\?\/)|(?<=mailto)\\?:|(?<=[\p{L}\d])\\?\.(?=\p{L}[\p{L}\d-])/giu, `${ZERO_WIDTH_SPACE}$&`);
}

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** A time that each platform shows in the reader's own zone. Elsewhere its label shows, in the zone given. */
export function timeLink(at: number, timeZone = process.env.TZ ? undefined : "UTC"): string {
  const parts = { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" } as const;
  return `[${new Date(at).toLocaleString("en-GB", { ...parts, timeZone, timeZoneName: "short" })}](time:${Math.floor(at / 1000)})`;
}

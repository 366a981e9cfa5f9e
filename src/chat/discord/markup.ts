import { breakFences, type Dialect, type Run, type Style } from "../../markdown/dialect.ts";
import { layout } from "../../markdown/layout.ts";
import { ZERO_WIDTH_SPACE } from "../../markdown/text.ts";

const BOLD: Style = { open: "**", close: "**" };
const ADDRESS = /(https?:\/\/[^\s<`]+)/;
/** Marks that take effect in pairs. A star between spaces and an underscore inside a word never do. */
const PAIRED = [/(?<=\S)\*+|\*+(?=\S)/g, /_{2,}|(?<![a-z\d])_|_(?![a-z\d])/gi, /~{2,}/g, /\|{2,}/g];
/** A backtick, a backslash that would escape something, a heading, a quote, and the bracket of a masked link. */
const ALWAYS = /`|\\(?![a-z\d\s])|^(?:#(?=#{0,2} )|-(?=# )|>(?=(?:>>)? ))|(?<=\])\($/gim;

const discord: Dialect = {
  limit: 1950,
  sizeOf: (text) => text.length,
  bold: BOLD,
  italic: { open: "*", close: "*" },
  strike: { open: "~~", close: "~~" },
  bullet: "- ",
  heading: (depth) => (depth <= 3 ? { open: `${"#".repeat(depth)} `, close: "" } : BOLD),
  fence: (language) => ({ open: `\`\`\`${language}\n`, close: "\n```" }),
  codeSpan,
  link,
  time: (seconds) => `<t:${seconds}:f>`,
  escapeCode: breakFences,
  proseEscaper,
};

/** Mentions stay as typed: it is `allowed_mentions` on each send and edit that keeps them from pinging. */
export function layoutForDiscord(markdown: string): string[] {
  return layout(markdown, discord);
}

function codeSpan(code: string): Run {
  const style = code.includes("`") ? { open: "`` ", close: " ``" } : { open: "`", close: "`" };
  return { kind: "code", text: code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`), styles: [style] };
}

function link(label: string, url: string): string {
  if (!label) return `<${url}>`;
  const text = proseEscaper(label)(label);
  // Discord does not mask a link whose label holds an address or a stray bracket.
  if (ADDRESS.test(label) || /[[\]]/.test(label.replace(/\[[^[\]]*\]/g, ""))) return `${text} (<${url}>)`;
  return /[()]/.test(url) ? `[${text}](<${url}>)` : `[${text}](${url})`;
}

function proseEscaper(allProse: string): (prose: string) => string {
  const words = allProse.replace(new RegExp(ADDRESS, "g"), "x");
  const marks = [ALWAYS, ...PAIRED.filter((mark) => (words.match(mark)?.length ?? 0) > 1)];
  const pattern = new RegExp(marks.map((mark) => mark.source).join("|"), "gim");
  const escapeMarks = (text: string): string => text.replace(pattern, (run) => run.replace(/./g, "\\$&"));
  return (prose) =>
    prose
      .split(ADDRESS)
      .map((part, index) => (index % 2 === 1 ? part : escapeMarks(part)))
      .join("");
}

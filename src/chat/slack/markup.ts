import { breakFences, type Dialect, type Style } from "../../markdown/dialect.ts";
import { layout } from "../../markdown/layout.ts";

const BOLD: Style = { open: "*", close: "*" };

const slack: Dialect = {
  limit: 3900,
  bold: BOLD,
  italic: { open: "_", close: "_" },
  strike: { open: "~", close: "~" },
  bullet: "• ",
  heading: () => BOLD,
  // Slack would show a language as the first line of the code.
  fence: () => ({ open: "```\n", close: "\n```" }),
  // Only a block can hold a backtick.
  codeSpan: (text) => ({
    kind: "code",
    text,
    styles: [text.includes("`") ? { open: "\n```\n", close: "\n```\n" } : { open: "`", close: "`" }],
  }),
  link: (label, url) => (label ? `<${escapeText(url)}|${escapeText(label)}>` : `<${escapeText(url)}>`),
  escapeCode: escapeText,
  proseEscaper: () => escapeText,
};

/** Escaped mrkdwn, in which nothing can mention anybody. */
export function layoutForSlack(markdown: string): string[] {
  return layout(markdown, slack);
}

function escapeText(text: string): string {
  return breakFences(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

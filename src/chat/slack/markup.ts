import { breakFences, type Dialect, type Style } from "../../markdown/dialect.ts";
import { DUNDER } from "../../markdown/intent.ts";
import { layout } from "../../markdown/layout.ts";

const BOLD: Style = { open: "*", close: "*" };

const slack: Dialect = {
  limit: 3900,
  // Slack documents its limit for an edit in characters, but counts bytes.
  sizeOf: (text) => Buffer.byteLength(text),
  besideMarks: /[\s!-/:-@[-^{-~‘’“”—…]/,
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
  time: (seconds, label) => `<!date^${seconds}^{date_short_pretty} {time}|${escapeText(label.replace(/\s+/g, " "))}>`,
  escapeCode: escapeText,
  proseEscaper: () => escapeProse,
};

/** Escaped mrkdwn, in which nothing can mention anybody. */
export function layoutForSlack(markdown: string, limit = slack.limit): string[] {
  return layout(markdown, { ...slack, limit });
}

/** Slack has no escape for an underscore, so a name such as `__init__.py` is shown as code. */
function escapeProse(text: string): string {
  return escapeText(text).replace(/https?:\/\/\S+|\w(?:[\w./-]*\w)?/g, (word) =>
    DUNDER.test(word) && !word.includes("://") ? asCode(word) : word,
  );
}

function escapeText(text: string): string {
  return breakFences(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

const CODE_OR_LINK = /(```[\s\S]*?```|`[^`\n]+`)|<([^<>@#!][^<>]*)>|(https?:\/\/[^\s<`]+)|`/gi;

/** chat.update cannot turn unfurling off, so an edit shows each address as code. Existing code is left alone. */
export function withInertLinks(mrkdwn: string): string {
  const matches = [...mrkdwn.matchAll(CODE_OR_LINK)];
  if (!matches.some(([, , link, address]) => link || address)) return mrkdwn;
  return mrkdwn.replace(CODE_OR_LINK, (_, code?: string, link?: string, address?: string) => {
    if (code) return code;
    if (address) return asCode(address);
    // A stray backtick could pair with one of ours and let an address out, so it becomes a look-alike.
    if (!link) return "ˋ";
    const [target = "", ...rest] = link.replaceAll("`", "ˋ").split("|");
    const label = rest.join("|");
    return label && label !== target ? `${withInertLinks(label)} ${asCode(target)}` : asCode(target);
  });
}

function asCode(address: string): string {
  return `\`${address}\``;
}

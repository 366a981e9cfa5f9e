// Reads HTML that is too long to hold as a tree, in one pass. It drops only the clutter that is marked as such.
import { Parser } from "htmlparser2";

/** A tree of more than this takes over ten seconds to read, and soon more memory than a job may have. */
const MOST = { tags: 25_000, characters: 4_000_000 };
const PIECES_A_JOIN = 5000;
const SKIPPED = /^(?:script|style|noscript|template|svg|title|nav|aside|footer|dialog|button|select|textarea)$/;
const SKIPPED_ROLE = /^(?:navigation|banner|contentinfo|complementary|dialog)$/;
const BLOCK = /^(?:p|div|section|article|main|header|blockquote|pre|table|[uod]l|figure|hr|h[1-6])$/;

function isHidden({ hidden, style = "", class: names = "", "aria-hidden": aria }: Record<string, string>): boolean {
  const byStyle = /display: ?none/.test(style) || /(?:^| )(?:hidden|invisible)(?: |$)/.test(names);
  return hidden !== undefined || aria === "true" || byStyle;
}

export function isLong(html: string): boolean {
  const tag = /<[a-z]/gi;
  let tags = 0;
  while (tags <= MOST.tags && tag.test(html)) tags++;
  return tags > MOST.tags || html.length > MOST.characters;
}

/** Markdown with headings, list items, table rows, code blocks and links. */
export function markdownOfLong(html: string, url?: string): string {
  const [joined, pieces]: [string[], string[]] = [[], []];
  let [depth, skippedAt, inPre, inRow] = [0, 0, 0, 0];
  let link: string | undefined;
  /** What comes before the next text, if any does come. */
  let [gap, marker] = ["", ""];

  function write(text: string): void {
    if (pieces.push(gap + marker + text) > PIECES_A_JOIN) joined.push(pieces.splice(0).join(""));
    [gap, marker] = ["", ""];
  }

  function part(by: string): void {
    const wanted = inRow > 0 || link ? " " : by;
    if (!marker && (wanted.length > gap.length || gap === " ")) gap = wanted;
  }

  function open(name: string, href?: string): void {
    if (BLOCK.test(name)) part("\n\n");
    if (/^(?:br|li|tr|d[td])$/.test(name)) part("\n");
    if (name === "pre" && inPre++ === 0) write("```\n");
    if (name === "tr" && inRow++ === 0) write("|");
    if (name === "li" && !inRow) marker = "- ";
    if (/^h[1-6]$/.test(name) && !inRow) marker = `${"#".repeat(Number(name[1]))} `;
    if (name === "td" || name === "th") gap = " ";
    if (name !== "a" || link || inPre > 0 || !href || href.startsWith("#")) return;
    link = URL.parse(href, url)?.href.match(/^https?:.*/)?.[0];
    if (link) marker += "[";
  }

  function close(name: string): void {
    if (name === "a" && link) {
      if (marker.endsWith("[")) marker = marker.slice(0, -1);
      else pieces.push(`](${link})`);
      link = undefined;
    }
    if (name === "td" || name === "th") pieces.push(" |");
    if (name === "tr") inRow--;
    if (name === "pre" && --inPre === 0) write("\n```");
    if (/^(?:li|h[1-6])$/.test(name) && !link) marker = "";
    if (BLOCK.test(name)) part("\n\n");
  }

  new Parser({
    onopentag(name, { role = "", href, ...others }) {
      depth++;
      if (SKIPPED.test(name) || SKIPPED_ROLE.test(role) || isHidden(others)) skippedAt ||= depth;
      if (!skippedAt) open(name, href);
    },
    ontext(text) {
      if (skippedAt) return;
      if (inPre > 0) return write(text);
      if (/^\s/.test(text)) part(" ");
      const words = text.trim().replace(/\s{2,}|[^\S ]/g, " ");
      if (words) write(words);
      if (/\s/.test(text.slice(-1))) part(" ");
    },
    onclosetag(name) {
      if (!skippedAt) close(name);
      if (skippedAt === depth--) skippedAt = 0;
    },
  }).end(html);
  return [...joined, ...pieces].join("").trim();
}

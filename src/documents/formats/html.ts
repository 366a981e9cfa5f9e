import { Defuddle, type DefuddleOptions } from "defuddle/node";
import { parseHTML } from "linkedom";
import type { ReadDocument } from "./job.ts";

type Page = ReturnType<typeof parseHTML>["document"];

/** Without `useAsync: false`, Defuddle calls other sites' APIs, and would do so past the address guard. */
const MARKDOWN: DefuddleOptions = { markdown: true, useAsync: false, removeImages: true, removeContentPatterns: false };
const EVERYTHING: DefuddleOptions = {
  ...MARKDOWN,
  contentSelector: "body",
  standardize: false,
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
};
const MAX_SPAN = 50;
/** Two lower-case words in a row, and a full stop later on, which a byline does not have. */
const PROSE = /\b\p{Ll}{1,20} \p{Ll}{1,20} [^.]{0,400}[\p{L}\d)"”][.。]|^[\s\S]{200}/u;

/** A page's main content, without its menus and adverts. */
export async function readHtml(html: string, url?: string): Promise<ReadDocument> {
  const { title, content, published } = await Defuddle(parse(html), url, MARKDOWN);
  const text = unescaped(content) || (await markdownOf(html, url));
  // Defuddle takes the date out of the text, and research needs it.
  return { title, text: text && published ? `Published: ${published.replace(/T\d.*/, "")}\n\n${text}` : text };
}

/** All of the HTML, with nothing judged to be clutter. */
export async function markdownOf(html: string, url?: string): Promise<string> {
  return unescaped((await Defuddle(parse(html), url, EVERYTHING)).content);
}

/** The text is read and quoted, never rendered, so `a\_b` should be `a_b`. Code is left as it is. */
function unescaped(markdown: string): string {
  return markdown.replace(/(`+)[^`].*?\1|\\([\\`*_()<>#+.=~-])/gs, (code, _, mark?: string) => mark ?? code).trim();
}

function parse(html: string): Page {
  // HTML may leave these tags out, and linkedom does not supply them.
  const whole = /<html[\s>]/i.test(html) && /<body[\s>]/i.test(html);
  const { document } = parseHTML(
    whole ? html : `<html><body>${html.replace(/<!doctype[^>]*>|<\/?(html|head|body)\b[^>]*>/gi, "")}</body></html>`,
  );
  for (const link of document.querySelectorAll("a[title]")) link.removeAttribute("title");
  for (const table of document.querySelectorAll("table"))
    if (table.querySelector("[colspan], [rowspan]")) unmerge(table);
  for (const heading of document.querySelectorAll("h1")) shieldProse(heading);
  return document;
}

/**
 * Defuddle takes any date in the three elements after a title for the date of publication, and deletes that element.
 * Empty ones put the opening paragraph out of its reach, or "born on 2 May 1948" would date a page and vanish from it.
 */
function shieldProse(heading: Page["body"]): void {
  let next = heading.nextElementSibling;
  while (next && !PROSE.test(next.textContent ?? "")) next = next.nextElementSibling;
  next?.before(...[1, 2, 3].map(() => heading.ownerDocument.createElement("div")));
}

/** Markdown has no merged cells, and Defuddle would leave such a table as HTML. */
function unmerge(table: Page["body"]): void {
  const rows = [...table.querySelectorAll("tr")].filter((row) => row.closest("table") === table);
  const width = Math.max(0, ...rows.slice(0, MAX_SPAN).map((row) => row.children.length));
  const blank = (): Page["body"] => table.ownerDocument.createElement("td");
  // Column by column, so that the cells to the left are already in place in every row.
  for (let column = 0; column < width + MAX_SPAN; column++) {
    for (const [at, row] of rows.entries()) {
      const cell = row.children[column];
      if (!cell) continue;
      const [across = 1, down = 1] = ["colspan", "rowspan"].map((name) => {
        const span = Math.min(Number(cell.getAttribute(name)) || 1, MAX_SPAN);
        cell.removeAttribute(name);
        return span;
      });
      for (const below of rows.slice(at + 1, at + down)) {
        for (let made = 0; made < across; made++) below.insertBefore(blank(), below.children[column] ?? null);
      }
      for (let made = 1; made < across; made++) cell.after(blank());
    }
  }
}

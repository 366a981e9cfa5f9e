// Turns HTML into Markdown.
import { Defuddle, type DefuddleOptions, type DefuddleResponse } from "defuddle/node";
import { parseHTML } from "linkedom";

export type Page = ReturnType<typeof parseHTML>["document"];
export type PageElement = Page["body"];

/** Without `useAsync: false`, Defuddle calls other sites' APIs, and would do so past the address guard. */
const ALWAYS: DefuddleOptions = {
  separateMarkdown: true,
  useAsync: false,
  removeImages: true,
  removeContentPatterns: false,
};
const EVERYTHING: DefuddleOptions = {
  contentSelector: "body",
  standardize: false,
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
};
const MAX_SPAN = 50;

export type Converted = DefuddleResponse & { markdown: string };

/** By default, only what Defuddle takes for the page's main content. */
export async function convert(page: Page, url?: string, options?: DefuddleOptions): Promise<Converted> {
  const result = await Defuddle(page, url, { ...ALWAYS, ...options });
  return { ...result, markdown: unescaped(result.contentMarkdown ?? "") };
}

/** All of the HTML, with nothing judged to be clutter. */
export async function markdownOf(html: string, url?: string): Promise<string> {
  const page = parse(html);
  // Defuddle deletes the heading that opens a text, so it is given one to delete.
  page.body.insertAdjacentHTML("afterbegin", "<h1>Title</h1>");
  return (await convert(page, url, EVERYTHING)).markdown.replace(/^# Title$/, "");
}

/** The text is read and quoted, never rendered, so `a\_b` should be `a_b`. Code is left as it is. */
function unescaped(markdown: string): string {
  return markdown
    .replace(/\\\[(\^\d+)\\\]/g, "[$1]")
    .replace(/(`+)[^`].*?\1|\\([\\`*_()<>#+.=~-])/gs, (code, _, mark?: string) => mark ?? code)
    .trim();
}

export function parse(html: string): Page {
  // HTML may leave these tags out, and linkedom does not supply them.
  const whole = /<html[\s>]/i.test(html) && /<body[\s>]/i.test(html);
  const { document } = parseHTML(
    whole ? html : `<html><body>${html.replace(/<!doctype[^>]*>|<\/?(html|head|body)\b[^>]*>/gi, "")}</body></html>`,
  );
  // Old pages write attribute names in capitals, and linkedom does not lower them.
  for (const element of document.querySelectorAll("meta, a, td, th"))
    for (const { name, value } of [...element.attributes].filter(({ name }) => /[A-Z]/.test(name))) {
      element.removeAttribute(name);
      element.setAttribute(name.toLowerCase(), value);
    }
  for (const link of document.querySelectorAll("a[title]")) link.removeAttribute("title");
  for (const table of document.querySelectorAll("table"))
    if (table.querySelector("[colspan], [rowspan]")) unmerge(table);
  // Defuddle deletes any of the three elements after a title that has a date, such as the day of an event.
  for (const title of document.querySelectorAll("h1"))
    title.after(...[1, 2, 3].map(() => document.createElement("div")));
  return document;
}

/** Markdown has no merged cells, and Defuddle would leave such a table as HTML. */
function unmerge(table: PageElement): void {
  const rows = [...table.querySelectorAll("tr")].filter((row) => row.closest("table") === table);
  const width = Math.max(0, ...rows.slice(0, MAX_SPAN).map((row) => row.children.length));
  const blank = (): PageElement => table.ownerDocument.createElement("td");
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

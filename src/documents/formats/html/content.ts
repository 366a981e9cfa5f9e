// Defuddle keeps one article of a page, and drops whatever has an id or a class that sounds like clutter, such as
// "tags" or "comments". This finds the real text that it dropped, and has it read the page again with that text kept.
import { type Converted, convert, type Page, type PageElement, parse } from "./markdown.ts";

const NEVER_CONTENT = `nav, aside, footer, dialog, script, style, noscript, template, svg, math, button, select, textarea,
  title, [hidden], [aria-hidden=true], [role=navigation], [role=banner], [role=contentinfo], [role=complementary],
  [role=dialog], [role=alertdialog], [style*="display:none"], [style*="display: none"], .hidden, .invisible`;
/** The words of an id or a class that do mean clutter, unless the element's own heading has them too. */
const CLUTTER =
  /(?<![a-z])(?:ads?|advert\w*|sponsor\w*|promo|cookie|consent|newsletter|subscri\w+|signup|modal|popup|sidebar|footer|masthead|nav|navbar|breadcrumbs?|toc|related|recommended|trending|share|social|copyright|noprint)(?![a-z])/i;
const HEADINGS = "h2, h3, h4, h5, h6";
const LEAST_LETTERS = 20;
const TEXT_NODE = 3;

export async function mainContent(page: Page, url?: string): Promise<Converted> {
  const first = await convert(page, url);
  // Defuddle has readers for some well-known sites, and those know better.
  if (first.extractorType) return first;
  const contentSelector = ["main", "[role=main]"].find((main) => page.querySelectorAll(main).length === 1) ?? "body";
  const root = page.querySelector(contentSelector) ?? page.body;
  const lost = lostIn(root, lettersOf(`${first.title} ${parse(first.content).body.textContent}`));
  if (lost.length === 0) return first;
  for (const element of lost) protect(element, root);
  const second = await convert(page, url, { contentSelector });
  return second.wordCount > first.wordCount ? second : first;
}

function lettersOf(text: string | null): string {
  return (text ?? "").replace(/[^\p{L}\p{N}]+/gu, "");
}

/** The elements whose text is worth reading and is not among the letters that were `kept`. */
function lostIn(root: PageElement, kept: string): PageElement[] {
  const lost: PageElement[] = [];
  const half = lettersOf(root.textContent).length / 2;
  // Kept text comes in the page's order, so searching on from the last match is nearly always enough.
  let from = 0;
  function isKept(letters: string): boolean {
    const at = kept.indexOf(letters, from);
    if (at >= 0 && letters.length >= LEAST_LETTERS) from = at;
    return at >= 0 || kept.includes(letters);
  }

  function visit(element: PageElement, inSection: boolean): void {
    if (element.localName === "a" || element.matches(NEVER_CONTENT)) return;
    if (isClutter(element) && lettersOf(element.textContent).length < half) return;
    const section = inSection || isSection(element);
    for (const node of element.childNodes) {
      const text = node.nodeType === TEXT_NODE ? (node.textContent ?? "") : "";
      const letters = lettersOf(text);
      const isProse = letters.length >= LEAST_LETTERS && (/[.!?。]/.test(text) || element.closest("p, td, dd, pre"));
      if (letters && (section || isProse || isPost(element)) && !isKept(letters)) lost.push(element);
    }
    for (const child of element.children) visit(child, section);
  }

  for (const child of root.children) visit(child, false);
  return lost;
}

function isClutter(element: PageElement): boolean {
  // The header of an article holds its summary, and any other is the site's.
  if (element.localName === "header") return !element.closest("article, section, main");
  if (element.localName === "form") return true;
  const [word] =
    CLUTTER.exec(`${element.id} ${element.getAttribute("class")}`.replace(/\b(?:has|with|no)-\S+/g, "")) ?? [];
  if (!word) return false;
  const heading = element.matches(HEADINGS) ? element : headingOf(element);
  const isAboutIt = heading?.textContent?.toLowerCase().includes(word.toLowerCase());
  return !isAboutIt || element.querySelector("input, button") !== null || linkShare(element) > 0.2;
}

function headingOf(element: PageElement): PageElement | undefined {
  return [...element.children].slice(0, 2).find((child) => child.matches(HEADINGS));
}

/** A heading, with more under it than links. */
function isSection(element: PageElement): boolean {
  const heading = headingOf(element);
  if (!heading || element.querySelector("h1")) return false;
  const body = [...element.children].filter((child) => child !== heading);
  return body.some((child) => lettersOf(child.textContent) && linkShare(child) < 0.5);
}

/** A reply in a forum may be only a few words long. */
function isPost(element: PageElement): boolean {
  return (
    element.localName === "p" && element.closest("article") !== null && /[.!?。]\s*$/.test(element.textContent ?? "")
  );
}

function linkShare(element: PageElement): number {
  const linked = [...element.querySelectorAll("a")].map(({ textContent }) => textContent).join("");
  return element.localName === "a" ? 1 : lettersOf(linked).length / (lettersOf(element.textContent).length || 1);
}

/** Takes from an element, and from those around it, the names for which Defuddle would drop them. */
function protect(element: PageElement, root: PageElement): void {
  for (let around: PageElement | null = element; around && around !== root; around = around.parentElement) {
    // Code keeps its classes, which name its language.
    if (around.closest("pre")) continue;
    for (const { name } of [...around.attributes]) if (/^(?:id|data-.*)$/.test(name)) around.removeAttribute(name);
    around.setAttribute("class", "content");
    if (!around.matches("form, header, fieldset")) continue;
    const plain = around.ownerDocument.createElement("div");
    plain.setAttribute("class", "content");
    plain.append(...around.childNodes);
    around.replaceWith(plain);
    around = plain;
  }
}

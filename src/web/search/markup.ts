// The isolate's job of reading the HTML and XML that search services answer with.
import { DOMParser, parseHTML } from "linkedom";
import type { SearchResult } from "./route.ts";
import { dateFromParts, dateFromText } from "./text.ts";

export type Markup =
  | { kind: "duckduckgo"; html: string }
  | { kind: "arxiv"; xml: string }
  | { kind: "pubmed"; xml: string; ids: string[] }
  | { kind: "results"; results: SearchResult[] };

export function run(markup: Markup): SearchResult[] {
  switch (markup.kind) {
    case "duckduckgo":
      return duckDuckGoResults(markup.html);
    case "arxiv":
      return arxivPapers(markup.xml);
    case "pubmed":
      return pubmedArticles(markup.xml, markup.ids);
    case "results":
      return asPlainText(markup.results);
  }
}

/** The results on DuckDuckGo's html or lite page. */
function duckDuckGoResults(html: string): SearchResult[] {
  const { document } = parseHTML(html);
  if (document.querySelector("#challenge-form")) throw new Error("blocked by a bot check");
  const results: SearchResult[] = [];
  // Both pages list a link and then its snippet, if it has one.
  for (const element of document.querySelectorAll(".result__a, .result-link, .result__snippet, .result-snippet")) {
    const last = results.at(-1);
    if (element.matches(".result__a, .result-link")) {
      results.push({ title: element.textContent, url: targetOf(element.getAttribute("href") ?? ""), snippet: "" });
    } else if (last) last.snippet = element.textContent;
  }
  const organic = results.filter(({ url }) => !url.includes("duckduckgo.com/y.js"));
  if (organic.length > 0 || document.querySelector(".no-results")) return organic;
  throw new Error("blocked, or its page has changed");
}

function targetOf(link: string): string {
  return URL.parse(link, "https://duckduckgo.com")?.searchParams.get("uddg") ?? link;
}

/** The elements that end a line, in HTML and in the JATS of Crossref's abstracts. */
const BLOCK = /^(jats:)?(p|title|li|list-item|pre|br|h\d)$/i;

/** Search results whose title, snippet and text are markup, as plain text. */
function asPlainText(results: SearchResult[]): SearchResult[] {
  return results.map((result) => ({
    ...result,
    title: plain(result.title),
    snippet: plain(result.snippet),
    text: plain(result.text),
  }));
}

function plain(markup = ""): string {
  const root = parseHTML(`<div>${markup}</div>`).document.documentElement;
  for (const element of root.querySelectorAll("*")) {
    if (/title$/i.test(element.tagName) && /^abstract$/i.test(element.textContent.trim())) element.remove();
    else if (BLOCK.test(element.tagName)) element.after("\n");
  }
  return root.textContent.replace(/\s+/g, (space: string) => (space.includes("\n") ? "\n" : " ")).trim();
}

/** The papers in an Atom feed from arXiv. */
function arxivPapers(xml: string): SearchResult[] {
  return [...parseXml(xml, "feed").querySelectorAll("entry")].map((entry) => {
    const id = textAt(entry, "id");
    const summary = textAt(entry, "summary");
    if (id.includes("/api/errors")) throw new Error(`failed (${summary.slice(0, 200)})`);
    return {
      title: textAt(entry, "title"),
      // Web engines list a paper without its version, so this lets the two be merged.
      url: id.replace(/^http:/, "https:").replace(/v\d+$/, ""),
      snippet: summary,
      text: summary,
      date: dateFromText(textAt(entry, "published")),
    };
  });
}

/** The articles and book chapters in an answer from PubMed's efetch, in the order of `ids`. */
function pubmedArticles(xml: string, ids: string[]): SearchResult[] {
  const records = [...parseXml(xml, "PubmedArticleSet").querySelectorAll("MedlineCitation, BookDocument")];
  return ids.flatMap((id) => {
    const record = records.find((each) => textAt(each, "PMID") === id);
    if (!record) return [];
    const abstract = [...record.querySelectorAll("Abstract > AbstractText")]
      .map((part) => [part.getAttribute("Label"), part.textContent].filter(Boolean).join(": "))
      .join("\n");
    return {
      title: textAt(record, "ArticleTitle") || textAt(record, "BookTitle"),
      url: `https://pubmed.ncbi.nlm.nih.gov/${id}/`,
      snippet: abstract || textAt(record, "Journal > Title"),
      text: abstract,
      date: dateOf(record),
    };
  });
}

/** The record's own date if it has one, else its issue's or book's, which may be a range such as "1998 Dec-1999 Jan". */
function dateOf(record: XmlElement): string | undefined {
  const date = record.querySelector("ArticleDate, ContributionDate") ?? record.querySelector("PubDate");
  if (!date) return undefined;
  const year = textAt(date, "Year, MedlineDate").slice(0, 4);
  return dateFromParts(year, textAt(date, "Month"), textAt(date, "Day"));
}

/** The part of the DOM that is used. The build has no DOM types. */
interface XmlElement {
  tagName: string;
  textContent: string;
  getAttribute(name: string): string | null;
  querySelector(selector: string): XmlElement | null;
  querySelectorAll(selector: string): Iterable<XmlElement>;
}

/** Throws if the root is another element, as on an error page. */
function parseXml(xml: string, rootName: string): XmlElement {
  const root: XmlElement | null = new DOMParser().parseFromString(xml, "text/xml").documentElement;
  if (root?.tagName !== rootName) throw new Error("its answer was not a list of results; check the network");
  return root;
}

/** The text of the first match, on one line. */
function textAt(parent: XmlElement, selector: string): string {
  return parent.querySelector(selector)?.textContent.replace(/\s+/g, " ").trim() ?? "";
}

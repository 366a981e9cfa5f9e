import { dateFromText } from "../dates.ts";
import type { SearchResult } from "../route.ts";
import { parseXml, textAt } from "./xml.ts";

/** The papers in an Atom feed from arXiv. */
export function run(xml: string): SearchResult[] {
  return [...parseXml(xml, "feed").querySelectorAll("entry")].map((entry) => {
    const id = textAt(entry, "id");
    const summary = textAt(entry, "summary");
    if (id.includes("/api/errors")) throw new Error(`failed (${summary.slice(0, 200)})`);
    return {
      title: textAt(entry, "title"),
      // Without its version, as web engines list it.
      url: id.replace(/^http:/, "https:").replace(/v\d+$/, ""),
      snippet: summary,
      text: summary,
      date: dateFromText(textAt(entry, "published")),
    };
  });
}

import { dateFromParts } from "../dates.ts";
import type { SearchResult } from "../route.ts";
import { parseXml, textAt, type XmlElement } from "./xml.ts";

/** The articles and book chapters in an answer from PubMed's efetch, in the order of `ids`. */
export function run({ xml, ids }: { xml: string; ids: string[] }): SearchResult[] {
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

// The day on which a page was published. A wrong date misleads more than none, so the page must say that it is that.
import type { Page, PageElement } from "./markdown.ts";
import type { Thing } from "./structured-data.ts";

const META_NAME =
  /^(?:(?:article|og):published_time|citation_(?:publication_)?date|dc(?:terms)?\.(?:date\.)?issued|parsely-pub-date|sailthru\.date|publish(?:ed)?[-_]?date|pubdate|date[-_]?published)$/i;
/** The `datePublished` of a book, a film or a picture is not that of the page about it. */
const PAGE_TYPE = /Article|Posting|Page$|Report|Recipe|HowTo|Review/;
const ANOTHER_TEXT = `nav, aside, blockquote, li article, article article, [itemprop~=review], [itemprop~=comment],
  [class~=comment], [class~=comments], [id^=comment], [class*=related], [class*=sidebar], a[href]:not([rel~=bookmark])`;
const MARKED = "[itemprop~=datePublished], time[pubdate], time.published, time.dt-published, time.entry-date";
const BYLINE = /^(?:(?:first |originally )?(?:published|posted)\b|by \p{L}+ \p{L}+)/iu;
const NOT_PUBLICATION = /updated|modified|edited|revised|reviewed|deadline|starts|until/i;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = String.raw`(?<month>(?:${MONTHS.join("|")})[a-z]{0,6})\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
/** 03/04/2024 is left unread, because it is in March in one country and in April in another. */
const DATES = [
  String.raw`(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)`,
  String.raw`${DAY} ${MONTH},? (?<year>\d{4})`,
  String.raw`${MONTH} ${DAY},? (?<year>\d{4})`,
].map((pattern) => new RegExp(String.raw`(?<!\d)${pattern}(?!\d)`, "i"));

export function publishedOn(page: Page, data: Thing[]): string | undefined {
  const own = (selector: string): PageElement[] =>
    [...page.querySelectorAll(selector)].filter((element) => !element.closest(ANOTHER_TEXT));
  const metas = [...page.querySelectorAll("meta")].filter((meta) =>
    META_NAME.test(meta.getAttribute("property") ?? meta.getAttribute("name") ?? ""),
  );
  const statements = [
    metas.slice(0, 1).map(statedBy),
    data
      .filter((thing) => PAGE_TYPE.test(String(thing["@type"] ?? "Page")))
      .map((thing) => String(thing.datePublished)),
    own(MARKED).map(statedBy),
    own("p, div, span, li, small, address").flatMap(bylineIn),
    // A lone article's header has its date, often with no label.
    own("article > header time, .byline time, .post-meta time, .entry-meta time")
      .filter((time) => !NOT_PUBLICATION.test(`${time.getAttribute("class")} ${time.parentElement?.textContent}`))
      .map(statedBy),
  ];
  // A page that lists many posts has many dates, and none of them is its own.
  return statements
    .map((texts) => [...new Set(texts.flatMap((text) => dayOf(text) ?? []))])
    .find((days) => days.length === 1)?.[0];
}

function statedBy(element: PageElement): string {
  return element.getAttribute("content") ?? element.getAttribute("datetime") ?? element.textContent ?? "";
}

/** A short line such as "Published 3 March 2024" or "By Ana Ruiz, 3 March 2024", up to any word about an update. */
function bylineIn(element: PageElement): string[] {
  if (element.querySelector("p, div, li")) return [];
  const text = (element.textContent ?? "").replace(/\s+/g, " ").trim();
  // A sentence such as "Published on 2 May 1948, the novel sold well." is about something else.
  if (text.length > 120 || !BYLINE.test(text) || /\d{4},? \p{Ll}+ \p{Ll}+|^by the\b/u.test(text.replace(/^By/, "by")))
    return [];
  const [label = ""] = text.split(NOT_PUBLICATION);
  const time = element.querySelector("time");
  return [time && label.includes(time.textContent?.trim() ?? "") ? statedBy(time) : label];
}

/** As YYYY-MM-DD. A day that does not exist or has not come, or the placeholder of an unset field, gives nothing. */
export function dayOf(text: string): string | undefined {
  const { year, month = "", day } = DATES.map((pattern) => pattern.exec(text)?.groups).find(Boolean) ?? {};
  const monthIndex = Number(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3).toLowerCase());
  const date = new Date(Date.UTC(Number(year), monthIndex, Number(day)));
  const exists = date.getUTCMonth() === monthIndex && date.getUTCFullYear() === Number(year);
  return exists && date.getTime() !== 0 && date.getTime() < Date.now() + 86_400_000
    ? date.toISOString().slice(0, 10)
    : undefined;
}

import type { ReadDocument } from "../job.ts";
import { mainContent } from "./content.ts";
import { isLong, markdownOfLong } from "./long.ts";
import { markdownOf, type Page, parse } from "./markdown.ts";
import { dayOf, publishedOn } from "./published.ts";
import { factsIn, structuredData } from "./structured-data.ts";

/** A page that waits longer than this is meant to be read first, as one does that logs its reader out. */
const LONGEST_REFRESH_SECONDS = 15;
/** A long page's title and date are looked for in this much of it. */
const OPENING_CHARS = 100_000;
const REFRESH = /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+?)\2\s*$/i;

/** A page's main content, without its menus and adverts. */
export async function readHtml(html: string, url?: string): Promise<ReadDocument> {
  const long = isLong(html);
  const page = parse(long ? html.slice(0, OPENING_CHARS) : html);
  const data = structuredData(page);
  const stated = publishedOn(page, data);
  const refresh = url === undefined ? undefined : refreshOf(page, url);
  const main = long ? undefined : await mainContent(page, url);
  const title = main?.title ?? page.querySelector("title")?.textContent ?? "";
  const content = main ? main.markdown || (await markdownOf(html, url)) : markdownOfLong(html, url);
  const text = [content, factsIn(data)].filter(Boolean).join("\n\n");
  // Defuddle's date is a guess, except on the sites for which it has a reader of their own.
  const date = stated ?? (main?.extractorType ? dayOf(main.published) : undefined);
  // A refresh for browsers without scripts usually leads to a request to turn them on.
  const redirect = refresh?.withoutScripts && content.length > 200 ? undefined : refresh?.target;
  return { title, text: text && date ? `Published: ${date}\n\n${text}` : text, date, redirect };
}

function refreshOf(page: Page, url: string): { target: string; withoutScripts: boolean } | undefined {
  const tag = page.querySelector('meta[http-equiv="refresh" i]');
  const [, seconds, , address] = REFRESH.exec(tag?.getAttribute("content") ?? "") ?? [];
  if (!address || Number(seconds) > LONGEST_REFRESH_SECONDS) return undefined;
  const base = URL.parse(page.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  const target = URL.parse(address, base);
  if (!target || !/^https?:$/.test(target.protocol) || target.href.split("#")[0] === url.split("#")[0])
    return undefined;
  return { target: target.href, withoutScripts: Boolean(tag?.closest("noscript")) };
}

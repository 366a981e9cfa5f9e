// A small web on loopback: some pages, and a SearXNG endpoint that ranks them by BM25.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { wordsOf } from "../src/core/ports/notes.ts";
import type { Settings } from "../src/settings/index.ts";

const BM25 = { k1: 1.2, b: 0.75 };
const RESULTS = 10;
const SNIPPET_CHARS = 160;

export interface Web {
  /** Points the product at this web alone. */
  settings: Pick<Settings, "SEARXNG_URL" | "ALLOW_PRIVATE_HOSTS" | "SEARCH_SOURCES" | "TAVILY_API_KEY">;
  /** The titles that match best. */
  search(query: string): string[];
  urlOf(title: string): string;
  close(): void;
}

/** `pages` has each page's text by its title. */
export async function startWeb(pages: Map<string, string>): Promise<Web> {
  const titles = [...pages.keys()];
  const search = rankerOf(pages);
  const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://web");
    const title = titles[Number(pathname.split("/page/")[1])];
    if (pathname === "/search") {
      const found = search(searchParams.get("q") ?? "");
      const results = found.map((one) => ({
        title: one,
        url: urlOf(one),
        content: pages.get(one)?.slice(0, SNIPPET_CHARS),
      }));
      response.setHeader("content-type", "application/json").end(JSON.stringify({ results }));
    } else if (title === undefined) response.writeHead(404).end();
    else {
      const body = `<article><h1>${escaped(title)}</h1><p>${escaped(pages.get(title) ?? "")}</p></article>`;
      response.setHeader("content-type", "text/html; charset=utf-8").end(`<title>${escaped(title)}</title>${body}`);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const urlOf = (title: string): string => `http://${host}/page/${titles.indexOf(title)}`;
  return {
    settings: {
      SEARXNG_URL: `http://${host}`,
      ALLOW_PRIVATE_HOSTS: [host],
      SEARCH_SOURCES: ["web"],
      TAVILY_API_KEY: undefined,
    },
    search,
    urlOf,
    close: () => void server.close().closeAllConnections(),
  };
}

function rankerOf(pages: Map<string, string>): Web["search"] {
  const postings = new Map<string, Map<string, number>>();
  const lengths = new Map<string, number>();
  for (const [title, text] of pages) {
    const words = wordsOf(`${title} ${text}`);
    lengths.set(title, words.length);
    for (const word of words) {
      const counts = postings.get(word) ?? new Map<string, number>();
      postings.set(word, counts.set(title, (counts.get(title) ?? 0) + 1));
    }
  }
  const usual = [...lengths.values()].reduce((sum, length) => sum + length, 0) / pages.size;
  return (query) => {
    const scores = new Map<string, number>();
    for (const counts of [...new Set(wordsOf(query))].flatMap((word) => postings.get(word) ?? [])) {
      const idf = Math.log((pages.size + 1) / (counts.size + 0.5));
      for (const [title, count] of counts) {
        const damping = BM25.k1 * (1 - BM25.b + (BM25.b * (lengths.get(title) ?? 0)) / usual);
        scores.set(title, (scores.get(title) ?? 0) + (idf * count) / (count + damping));
      }
    }
    return [...scores]
      .sort(([, a], [, b]) => b - a)
      .slice(0, RESULTS)
      .map(([title]) => title);
  };
}

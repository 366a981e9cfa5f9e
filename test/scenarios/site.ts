import { onTestFinished } from "vitest";
import { listen, sendJson } from "../stand-ins/loopback.ts";

/** A loopback web site, and the setting that lets the bot reach it. With `searchable`, it is the search engine too. */
export async function startSite(pages: Record<string, string>) {
  const visits: string[] = [];
  const queries: string[] = [];
  const wordsIn = (text: string) => new Set(text.toLowerCase().match(/\w{4,}/g));

  function search(query: string) {
    queries.push(query);
    const results = Object.entries(pages).map(([path, html]) => {
      const text = html.replace(/<[^>]*>/g, " ");
      const score = [...wordsIn(query)].filter((word) => wordsIn(text).has(word)).length;
      const listed = !html.includes("noindex");
      return {
        url: url + path,
        title: /<title>(.*?)</.exec(html)?.[1],
        content: text.slice(0, 40),
        score: listed && score,
      };
    });
    return { results: results.filter(({ score }) => score).sort((a, b) => b.score - a.score) };
  }

  const { url, host, close } = await listen((request, _body, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    if (pathname === "/search") return sendJson(response, search(searchParams.get("q")));
    visits.push(request.url ?? "");
    const body = pages[pathname];
    response.writeHead(body ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(body ?? "Not found");
  });
  onTestFinished(close);
  const env = { ALLOW_PRIVATE_HOSTS: host };
  return { url, pages, visits, queries, env, searchable: { ...env, SEARXNG_URL: url } };
}

export const article = (title: string, ...paragraphs: string[]) =>
  `<html><head><title>${title}</title></head><body><article>${paragraphs.map((text) => `<p>${text}</p>`).join("")}</article></body></html>`;

export const dated = (date: string, page: string) =>
  page.replace("</head>", `<meta property="article:published_time" content="${date}"></head>`);
export const unlisted = (page: string) => page.replace("</head>", '<meta name="robots" content="noindex"></head>');

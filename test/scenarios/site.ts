import { onTestFinished } from "vitest";
import { listen } from "../stand-ins/loopback.ts";

/** A loopback web site, and the setting that lets the bot reach it. */
export async function startSite(pages: Record<string, string>) {
  const visits: string[] = [];
  const { url, host, close } = await listen((request, _body, response) => {
    const path = request.url ?? "";
    visits.push(path);
    const body = pages[path.split("?")[0] ?? ""];
    response.writeHead(body ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(body ?? "Not found");
  });
  onTestFinished(close);
  return { url, pages, visits, env: { ALLOW_PRIVATE_HOSTS: host } };
}

export const article = (title: string, ...paragraphs: string[]) =>
  `<html><head><title>${title}</title></head><body><article>${paragraphs.map((text) => `<p>${text}</p>`).join("")}</article></body></html>`;

import { Agent } from "node:https";
import { connect } from "node:net";
import { listen, sendJson } from "./loopback.ts";

export type RouteName = "scrape" | "html" | "lite" | "searxng" | "tavily" | "ollama";
type Fault = "blocked" | "garbled" | "down" | "silent" | "limited";

const ROUTES: Record<string, RouteName> = {
  "GET /": "scrape",
  "GET /d.js": "scrape",
  "POST /html/": "html",
  "POST /lite/": "lite",
  "GET /searx/search": "searxng",
  "POST /tavily/search": "tavily",
  "POST /ollama/api/web_search": "ollama",
};
const VQD = "4-1234567890";
const KEYS: Partial<Record<RouteName, string>> = { tavily: "tvly-test", ollama: "ollama-test" };
const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

/** Every web search engine on one loopback port. Written from their documentation and other clients, not recordings. */
export async function startSearch() {
  const world = {
    results: [] as { title: string; url: string; snippet: string; date?: string }[],
    /** What SearXNG gives beside its results, and the `user:password` that it asks for. */
    searxng: { extras: {}, login: "" },
    faults: {} as Partial<Record<RouteName, Fault>>,
    asked: [] as { route: RouteName; query: string }[],
  };

  function page(link: string, snippet: string) {
    const advert = { title: "Buy now", url: "https://duckduckgo.com/y.js?ad=1", snippet: "Advert" };
    if (world.results.length === 0) return '<html><body><div class="no-results">No results.</div></body></html>';
    const rows = [advert, ...world.results].map(
      (result) => `<a class="${link}" href="//duckduckgo.com/l/?uddg=${encodeURIComponent(result.url)}&amp;rut=1">
        ${escaped(result.title)}</a><div class="${snippet}"><b>${escaped(result.snippet)}</b></div>`,
    );
    return `<html><body>${rows.join("")}</body></html>`;
  }

  const server = await listen((request, body, response) => {
    const url = new URL(request.url ?? "", "http://stand-in");
    const route = ROUTES[`${request.method} ${url.pathname}`];
    const send = (text: string, status = 200) => response.writeHead(status, { "content-type": "text/html" }).end(text);
    if (!route) return send("Not found", 404);
    if (url.pathname === "/") return send(`<script>vqd="${VQD}"</script>`);
    const key = KEYS[route];
    if (key && request.headers.authorization !== `Bearer ${key}`) return send("Unauthorized", 401);
    if (route === "searxng" && url.searchParams.get("format") !== "json") return send("Forbidden", 403);
    if (route === "searxng") {
      const {
        authorization,
        accept = "",
        "user-agent": agent = "",
        "accept-encoding": encodings = "",
      } = request.headers;
      if (world.searxng.login && authorization !== `Basic ${btoa(world.searxng.login)}`) return send("Log in", 401);
      // These are its limiter's checks.
      const welcome = /^(?!node|undici)./.test(agent) && accept.includes("text/html") && encodings.includes("gzip");
      if (!welcome || !request.headers["accept-language"]) return send("Too Many Requests", 429);
    }
    if (["html", "lite"].includes(route) && request.headers["sec-fetch-mode"] !== "navigate") return send("", 202);
    if (route === "scrape" && url.searchParams.get("vqd") !== VQD) return send("Forbidden", 403);
    const form = request.method === "POST" ? new URLSearchParams(String(body)) : url.searchParams;
    const json = key ? JSON.parse(String(body)) : undefined;
    if (route === "ollama" && json.max_results > 10) return send("Bad request", 400);
    world.asked.push({ route, query: json?.query ?? form.get("q") });

    const fault = world.faults[route];
    if (fault === "silent") return;
    if (fault === "limited") return sendJson(response, {}, 429, { "retry-after": "20" });
    if (fault === "down") return send("Bad gateway", 502);
    if (fault === "garbled") return send("<html><body>Welcome to the guest network</body></html>");
    if (fault === "blocked") {
      if (route === "scrape") return send("DDG.deep.anomalyDetectionBlock({})");
      if (key) return send("Too many requests", 429);
      if (route === "searxng") return sendJson(response, { results: [], unresponsive_engines: [["bing", "CAPTCHA"]] });
      return send('<html><body><form id="challenge-form"></form></body></html>', route === "html" ? 202 : 200);
    }
    if (route === "html") return send(page("result__a", "result__snippet"));
    if (route === "lite") return send(page("result-link", "result-snippet"));
    if (route === "scrape") {
      const rows = world.results.map((r) => ({ t: escaped(r.title), u: r.url, a: `<b>${escaped(r.snippet)}</b>` }));
      return send(`DDG.pageLayout.load('d',${JSON.stringify([...rows, { n: "/d.js" }])});DDG.duckbar.load('images');`);
    }
    const results = world.results.map(({ snippet, date, ...rest }) => ({
      ...rest,
      content: snippet,
      ...(route === "searxng" && { publishedDate: date ? `${date}T23:30:00` : null }),
      ...(route === "tavily" && date && { published_date: new Date(date).toUTCString() }),
    }));
    return sendJson(
      response,
      json ? { results: results.slice(0, json.max_results ?? 5) } : { results, ...world.searxng.extras },
    );
  });
  world.results = [{ title: "Tides & <you>", url: `${server.url}/tides?a=1&b=2`, snippet: "Twice a day, 1 < 2." }];

  const scrapeAgent = Object.assign(new Agent(), {
    createConnection: () => connect(Number(new URL(server.url).port), "127.0.0.1"),
  });
  return Object.assign(world, {
    SEARXNG_URL: `${server.url}/searx`,
    TAVILY_API_KEY: KEYS.tavily,
    OLLAMA_API_KEY: KEYS.ollama,
    endpoints: {
      scrapeAgent,
      html: `${server.url}/html/`,
      lite: `${server.url}/lite/`,
      tavily: `${server.url}/tavily/search`,
      ollama: `${server.url}/ollama/api/web_search`,
    },
    close: server.close,
  });
}

import { gzipSync } from "node:zlib";
import type { ApiName } from "../../src/settings/search-sources.ts";
import { listen } from "./loopback.ts";

type Reply = { body: unknown; status?: number; headers?: Record<string, string> };
type Parameters = Record<string, string | undefined>;

/** Requests and seconds, without a contact address and with one. */
const RATES: Record<ApiName, [usual: number[], polite?: number[]]> = {
  wikipedia: [
    [10, 60],
    [200, 60],
  ],
  arxiv: [[1, 3]],
  crossref: [
    [1, 1],
    [3, 1],
  ],
  pubmed: [[3, 1]],
  hackernews: [[10_000, 3600]],
  stackexchange: [[30, 1]],
  github: [[10, 60]],
};
export const API_NAMES = Object.keys(RATES) as ApiName[];

/** Each service holds documents with these words, and no others. */
const WORDS = ["ocean", "tides", "causes", "gravitational"];
const known = (word: string) => WORDS.includes(word);
const hasEvery = (query: string) => query.split(" ").every(known);
const matches = (query: string) => query.split(" OR ").some(hasEvery);
const hasAny = (query: string) => query.split(" ").some(known);
const refusal = (status = 400) => ({ status, body: { message: "bad request" } });

const ENTRY = `<entry><id>http://arxiv.org/abs/2401.00001v2</id><updated>2025-06-01T00:00:00Z</updated>
  <published>2024-01-02T18:00:00Z</published><title>Tides &amp;\n  moons</title>
  <summary>  We show that\n1 &lt; 2.\n</summary><link href="http://arxiv.org/abs/2401.00001v2" rel="alternate"/></entry>`;

const ARTICLES = `<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" "https://dtd.nlm.nih.gov/ncbi/pubmed/out/pubmed_250101.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">11</PMID><Article>
  <Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue><Title>Sea Letters</Title></Journal>
  <ArticleTitle>A letter.</ArticleTitle></Article></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">22</PMID><DateRevised><Year>2025</Year></DateRevised><Article>
  <Journal><JournalIssue><PubDate><Year>2021</Year><Month>Mar</Month></PubDate></JournalIssue></Journal>
  <ArticleTitle>Tides &amp; <i>E. coli</i>.</ArticleTitle>
  <Abstract><AbstractText Label="AIM">CO<sub>2</sub> at 5&#xb0;C.</AbstractText><AbstractText Label="RESULTS">p &lt; 0.05.</AbstractText></Abstract>
  <ArticleDate DateType="Electronic"><Year>2020</Year><Month>12</Month><Day>07</Day></ArticleDate></Article>
  <CommentsCorrectionsList><CommentsCorrections><PMID>11</PMID></CommentsCorrections></CommentsCorrectionsList>
</MedlineCitation></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>33</PMID><Book><BookTitle>Tides</BookTitle>
  <PubDate><Year>2019</Year><Month>Feb</Month></PubDate></Book></BookDocument></PubmedBookArticle>
</PubmedArticleSet>`;

const ANSWERS: Record<string, (parameters: Parameters) => Reply> = {
  "/wikipedia/w/api.php"({ action, format, formatversion, generator, gsrsearch, exintro, explaintext, inprop }) {
    const fixed = [action, format, formatversion, generator, inprop].join();
    if (fixed !== "query,json,2,search,url" || !exintro || !explaintext || !gsrsearch || gsrsearch.length > 300) {
      return { body: { error: { code: "badvalue", info: "A parameter is wrong." } } };
    }
    const pages = [
      { title: "Moon", index: 2, fullurl: "https://en.wikipedia.org/wiki/Moon", touched: "2026-01-01T00:00:00Z" },
      { title: "Tide", index: 1, fullurl: "https://en.wikipedia.org/wiki/Tide", extract: "Seas rise\nand fall." },
    ];
    return { body: { batchcomplete: true, ...(matches(gsrsearch) && { query: { pages } }) } };
  },
  "/arxiv/api/query"({ search_query = "" }) {
    if (!/^all:"[^"]+"( OR all:"[^"]+")*$/.test(search_query)) return refusal();
    const entries = matches(search_query.replace(/all:|"/g, "")) ? ENTRY : "";
    return {
      body: `<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Query</title>${entries}</feed>`,
    };
  },
  "/crossref/works"({ query = "" }) {
    const items = [
      {
        URL: "https://doi.org/10.1/a",
        title: ["Tides &amp;amp; &lt;i&gt;moons&lt;/i&gt;"],
        abstract:
          "<jats:title>Abstract</jats:title><jats:p>CO<jats:sub>2</jats:sub> &lt; 1.</jats:p><jats:p>It rose.</jats:p>",
        issued: { "date-parts": [[2019, 7]] },
      },
      { URL: "https://doi.org/10.1/a.f1", type: "component", title: ["Figure 1"] },
      { URL: "https://doi.org/10.1/untitled" },
      {
        URL: "https://doi.org/10.1/b",
        title: ["Ebb"],
        "container-title": ["Seas"],
        issued: { "date-parts": [[null]] },
      },
    ];
    return { body: { status: "ok", message: { items: hasAny(query) ? items : [] } } };
  },
  "/pubmed/entrez/eutils/esearch.fcgi"({ db, term, retmode, tool }) {
    if (db !== "pubmed" || !term || retmode !== "json" || !tool) return refusal();
    return { body: { esearchresult: { idlist: matches(term) ? ["22", "11", "33"] : [] } } };
  },
  "/pubmed/entrez/eutils/efetch.fcgi": ({ db, id, retmode }) =>
    db === "pubmed" && id && retmode === "xml" ? { body: ARTICLES } : refusal(),
  "/hackernews/api/v1/search"({ query = "", optionalWords, tags }) {
    const story = { objectID: "7", title: "Tides", url: "https://example.org/tides", points: 12, num_comments: 3 };
    const found = tags === "story" && (optionalWords === query ? hasAny : hasEvery)(query);
    return { body: { hits: found ? [{ ...story, created_at: "2022-05-06T07:08:09Z" }] : [] } };
  },
  "/stackexchange/2.3/search/advanced"({ q = "", site, filter }) {
    if (!site) return refusal();
    const question = { title: "Why isn&#39;t &lt;tide&gt; set?", link: "https://stackoverflow.com/questions/5/why" };
    const body = filter === "withbody" ? "<p>I ran</p><pre><code>a &lt; b</code></pre>" : undefined;
    return { body: { items: hasEvery(q) ? [{ ...question, body, creation_date: 1_600_000_000 }] : [] } };
  },
  "/github/search/repositories"({ q }) {
    if (!q || q.length > 256 || q.split(" OR ").length > 6) return refusal(422);
    const repository = { full_name: "sea/tides", html_url: "https://github.com/sea/tides", description: null };
    return { body: { items: matches(q) ? [{ ...repository, created_at: "2018-02-03T04:05:06Z" }] : [] } };
  },
};

/** The keyless search APIs on one loopback port. Written from their documentation and other clients, not recordings. */
export async function startSearchApis() {
  const asked: { name: ApiName; at: number; parameters: Parameters; agent: string }[] = [];
  /** What a service says in place of its answer. */
  const replies: Partial<Record<ApiName, Reply>> = {};

  function replyTo(url: URL, agent: string): Reply {
    const answer = ANSWERS[url.pathname];
    if (!answer) return refusal(404);
    if (!/^\w+\/\d\S* \(.+\)/.test(agent)) return refusal(403);
    const name = url.pathname.split("/")[1] as ApiName;
    const parameters = Object.fromEntries(url.searchParams);
    asked.push({ name, at: Date.now(), parameters, agent });
    const [usual, polite = usual] = RATES[name];
    const [requests = 0, seconds = 0] = agent.includes("@") ? polite : usual;
    const recent = asked.filter((one) => one.name === name && one.at > Date.now() - seconds * 1000);
    return recent.length > requests ? refusal(429) : (replies[name] ?? answer(parameters));
  }

  const server = await listen((request, _, response) => {
    const url = new URL(request.url ?? "", "http://stand-in");
    const { body, status = 200, headers } = replyTo(url, request.headers["user-agent"] ?? "");
    const text = typeof body === "string" ? body : JSON.stringify(body);
    if (!url.pathname.startsWith("/stackexchange")) return response.writeHead(status, headers).end(text);
    return response.writeHead(status, { ...headers, "content-encoding": "gzip" }).end(gzipSync(text));
  });
  const endpoints = Object.fromEntries(API_NAMES.map((name) => [name, `${server.url}/${name}`]));
  return { asked, replies, endpoints, close: server.close };
}

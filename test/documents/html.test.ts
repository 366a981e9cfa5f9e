import { describe, expect, it } from "vitest";
import { page } from "./reader.ts";

const PROSE = `<p>${"The harbour dries out at low water, and boats settle on firm sand. ".repeat(30)}</p>`;
const jsonLd = (data: unknown) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;

describe("a page's content", () => {
  it.each([
    '<section id="tags"><h2>Tags</h2><p>KEPT</p></section>',
    '<div class="comments"><h2>Comments</h2><ul><li>KEPT</li></ul></div>',
    '<section id="cookie"><h2>The cookie header</h2><p>KEPT</p></section>',
    '<div class="related-work"><h2>Related work</h2><p>KEPT</p></div>',
    '<div><h3>Responses</h3><table class="meta"><tr><td>200</td><td>KEPT</td></tr></table></div>',
    '<div class="alert">Never moor here in a northerly wind. KEPT</div>',
    '<p class="disclaimer">These depths were KEPT from an older chart.</p>',
  ])("includes a part whose name sounds like clutter: %s", async (part) => {
    expect((await page(`<main><article><h1>Harbour</h1>${PROSE}${part}</article></main>`)).text).toContain("KEPT");
  });

  it.each(["main", "div", "form"])(
    "includes every post of a forum in a %s, without what surrounds them",
    async (tag) => {
      const { text } =
        await page(`<nav><a href="/">LEFT</a></nav><div class="cookie-bar"><p>LEFT: this site stores small files on your device.</p></div>
      <${tag}><article>${PROSE}</article><article class="comment"><p>Use legs.</p></article><div class="reply"><p>A bilge keel stands up by itself there.</p></div>
      <div class="newsletter"><h3>Newsletter</h3><p>LEFT: have our news sent to you each week.</p><input></div>
      <div class="related"><h3>More</h3><p>LEFT: ten other harbours that you should see.</p></div></${tag}>
      <footer><p>LEFT: all of the rights in this are reserved.</p></footer>`);
      expect(text).toMatch(/firm sand.*Use legs.*bilge keel/s);
      expect(text).not.toContain("LEFT");
    },
  );

  it("includes prices and dates that are only in JSON-LD", async () => {
    const offers = { price: "18.50", priceCurrency: "EUR", availability: "https://schema.org/InStock" };
    const head = jsonLd({ "@graph": [{ "@type": "Event", name: "Regatta", startDate: "2031-06-07", offers }] });
    const { text, date } = await page("<div id=app></div>", `${head}<script type="application/ld+json">{{</script>`);
    expect(text).toContain(
      "- Regatta: start date 2031-06-07\n- Regatta: price 18.50, price currency EUR, availability InStock",
    );
    expect(date).toBeUndefined();
  });
});

describe("a page's date", () => {
  it.each([
    ["", '<meta property="article:published_time" content="2021-04-09T23:30:00-07:00">'],
    ["", '<meta name="citation_publication_date" content="2021/4/9">'],
    ["", jsonLd({ "@type": "NewsArticle", datePublished: "April 9, 2021", comment: { datePublished: "2022-01-01" } })],
    ["<p>Published 9 April 2021, updated 3 May 2023</p>", ""],
    ['<div>By Ana Ruiz · <time datetime="2021-04-09">Friday</time></div>', ""],
    ['<header><time datetime="2021-04-09">Friday</time></header>', ""],
  ])("is read from %s%s", async (body, head) => {
    expect((await page(`<article><h1>Harbour</h1>${body}${PROSE}</article>`, head)).date).toBe("2021-04-09");
  });

  it.each([
    ["<p>9 April 2021, at the slipway</p>", ""],
    ['<p>The wall fell on <time datetime="2021-04-09">a Friday</time>.</p>', ""],
    ['<header>Updated <time datetime="2021-04-09">in April</time></header>', ""],
    ['<div class="comment"><p>Posted 9 April 2021</p></div>', ""],
    ["<p>Posted 9 April 2021</p><p>Posted 2 May 2021</p>", ""],
    ["<p>Published 04/09/2021</p>", ""],
    ["<p>Published on 9 April 1921, the chart sold well.</p>", ""],
    ["", jsonLd({ "@type": "Book", datePublished: "1921-04-09" })],
    ...["0001-01-01", "1970-01-01", "2021-02-30", "2999-01-01"].map((day) => [
      "",
      `<meta name="pubdate" content="${day}">`,
    ]),
  ])("is not taken from %s%s", async (body, head) => {
    const { date, text } = await page(`<article><h1>Harbour</h1>${body}${PROSE}</article>`, head);
    expect(date).toBeUndefined();
    expect(text).not.toMatch(/^Published: /);
  });

  it("does not cost an event its day", async () => {
    const { text } = await page(`<article><h1>Regatta</h1><p>9 April 2021, Slipway</p>${PROSE}</article>`);
    expect(text).toContain("9 April 2021, Slipway");
  });
});

it.each([
  ['<meta http-equiv="refresh" content="0;url=c?x=1&amp;y=2">', "https://example.org/a/c?x=1&y=2"],
  [`<base href="/z/"><META HTTP-EQUIV="Refresh" CONTENT="3; URL='c'">`, "https://example.org/z/c"],
  ['<meta http-equiv="refresh" content="5">', undefined],
  ['<meta http-equiv="refresh" content="5; url=b#top">', undefined],
  ['<meta http-equiv="refresh" content="900; url=/logout">', undefined],
  ['<meta http-equiv="refresh" content="0; url=javascript:go()">', undefined],
  ['<noscript><meta http-equiv="refresh" content="0; url=/no-scripts"></noscript>', undefined],
])("reports where %s leads", async (head, target) => {
  expect((await page(PROSE, head)).redirect).toBe(target);
});

it("reads a page with too many tags to hold as a tree, without its menus and scripts", async () => {
  const head = '<meta property="article:published_time" content="2024-03-05"><style>p { color: red }</style>';
  const { title, text } = await page(
    `<nav><a href="/">LEFT</a></nav><h2> Depths &amp; tides </h2>${"<i></i>".repeat(26_000)}
    <p>See  <a href="../chart"> the <b>chart</b> </a>, and <a href="/icon"><img></a>this.<script>LEFT()</script>
    <ul><li><p>Sand</p><li hidden>LEFT<li style="display:none">LEFT<li class="a hidden">LEFT<li>Mud<br>and weed</ul>
    <table><tr><th>Quay<th>Depth<tr><td><p>North</p><td>4 m</table><pre>a\n  b</pre>The end.`,
    head,
  );
  expect(title).toBe("Harbour");
  expect(text.split("\n\n")).toEqual([
    "Published: 2024-03-05",
    "## Depths & tides",
    "See [the chart](https://example.org/chart) , and this.",
    "- Sand",
    "- Mud\nand weed",
    "| Quay | Depth |\n| North | 4 m |",
    "```\na\n  b\n```",
    "The end.",
  ]);
});

import type { Block, Table } from "../outline.ts";
import { COLORS, placeholder, type Report } from "../page.ts";
import type { Span } from "../spans.ts";

/** The page runs nothing and fetches nothing, wherever it is opened. */
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE = `
body { max-width: 46rem; margin: 3rem auto; padding: 0 1.25rem; color: ${COLORS.ink}; background: white;
  font: 16px/1.55 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; overflow-wrap: break-word }
header { border-bottom: 2px solid ${COLORS.accent}; margin-bottom: 1.5rem }
h1, h2, h3 { color: ${COLORS.accent}; line-height: 1.25 }
h1 { font-size: 1.9rem; margin: 0 0 .5rem }
h2, h3, h4 { margin: 1.6em 0 .4em; break-after: avoid }
h2 { font-size: 1.3rem } h3 { font-size: 1.1rem }
header p, figcaption, blockquote { color: ${COLORS.muted} }
p { margin: 0 0 .7em } li p { margin-bottom: .25em }
a { color: ${COLORS.link} } a.citation { font-size: .8em; text-decoration: none }
mark { color: ${COLORS.warning}; background: ${COLORS.highlight} }
blockquote { margin: 0 0 1em; padding-inline-start: 1em; border-inline-start: 3px solid ${COLORS.rule} }
code, pre { font: .9em ui-monospace, Consolas, monospace; background: ${COLORS.tint} }
pre { padding: .8em; white-space: pre-wrap }
.table { overflow-x: auto; margin: 1em 0 }
table { width: 100%; border-collapse: collapse; font-size: .92em }
th, td { padding: .45em .7em; text-align: start; vertical-align: top; border-bottom: 1px solid ${COLORS.rule} }
th { color: white; background: ${COLORS.accent} } th a { color: white }
tbody tr:nth-child(even) { background: ${COLORS.tint} }
.right { text-align: right } .center { text-align: center }
figure { margin: 1.2em 0; text-align: center } img { max-width: 100% } figcaption { font-size: .85em }
hr { border: 0; border-top: 1px solid ${COLORS.rule} }
.source { font-size: .88em; margin-bottom: .3em; padding-inline-start: 2.4em; overflow-wrap: anywhere }
.source > span { display: inline-block; width: 2.4em; margin-inline-start: -2.4em }
.source:target { background: ${COLORS.highlight} }
@page { margin: 2cm; @bottom-right { content: counter(page) " / " counter(pages); font: 9pt sans-serif } }
@media print { body { margin: 0; font-size: 11pt; print-color-adjust: exact } tr, figure { break-inside: avoid } }`;

export function write({ title, titled, subtitle, blocks, pictures }: Report): Uint8Array {
  function html(block: Block): string {
    switch (block.kind) {
      case "heading":
        return `<h${block.level + 1} dir="auto">${inline(block.spans)}</h${block.level + 1}>`;
      case "paragraph":
        return `<p dir="auto">${inline(block.spans)}</p>`;
      case "list": {
        const items = block.items.map((item) => `<li>${item.map(html).join("")}</li>`).join("\n");
        return block.start === undefined ? `<ul>${items}</ul>` : `<ol start="${block.start}">${items}</ol>`;
      }
      case "quote":
        return `<blockquote>${block.blocks.map(html).join("\n")}</blockquote>`;
      case "code":
        return `<pre>${escaped(block.text)}</pre>`;
      case "source":
        return `<p class="source" id="source-${block.number}"><span>[${block.number}]</span>${inline(block.spans)}</p>`;
      case "rule":
        return "<hr>";
      case "table":
        return table(block);
      case "picture": {
        const picture = pictures.get(block.path);
        if (!picture) return `<p>${inline(placeholder(block))}</p>`;
        const caption = escaped(block.caption);
        const image = `<img alt="${caption}" src="data:image/${picture.type};base64,${picture.bytes.toString("base64")}">`;
        return `<figure>${image}<figcaption>${caption}</figcaption></figure>`;
      }
    }
  }
  const below = subtitle ? `<p>${escaped(subtitle)}</p>` : "";
  return Buffer.from(`<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${escaped(title)}</title>
<style>${STYLE}
</style>
</head>
<body>
${titled ? `<header><h1 dir="auto">${escaped(title)}</h1>${below}</header>` : ""}
${blocks.map(html).join("\n")}
</body>
</html>
`);
}

function table({ header, rows, align }: Table): string {
  const row = (cells: Span[][], tag: string): string =>
    `<tr>${cells.map((cell, at) => `<${tag} class="${align[at]}" dir="auto">${inline(cell)}</${tag}>`).join("")}</tr>`;
  const body = rows.map((cells) => row(cells, "td")).join("\n");
  return `<div class="table"><table><thead>${row(header, "th")}</thead>\n<tbody>${body}</tbody></table></div>`;
}

function inline(spans: Span[]): string {
  const parts = spans.map(({ text, href, source, ...style }) => {
    const tags = { strong: style.bold, em: style.italic, del: style.strike, code: style.code, mark: style.warning };
    const styled = Object.entries(tags).reduce(
      (inner, [tag, on]) => (on ? `<${tag}>${inner}</${tag}>` : inner),
      escaped(text).replaceAll("\n", "<br>"),
    );
    if (source) return `<a class="citation" href="#source-${source}">${styled}</a>`;
    return href ? `<a href="${escaped(href)}">${styled}</a>` : styled;
  });
  return parts.join("");
}

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

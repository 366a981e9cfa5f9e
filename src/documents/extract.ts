import { giveWay } from "../core/pace.ts";
import type { ExtractSentence } from "../core/thread/events.ts";
import { sentencesOf } from "../markdown/sentences.ts";
import { split } from "./passages.ts";
import { coverageOf, termsOf } from "./terms.ts";

const MOST_SENTENCES = 8;
const SENTENCE_TOKENS = 170;
/** This runs in the bot's own process, for several pages at a time. */
const CHARACTERS_READ = 200_000;
const LINK = /\[([^[\]\n]{1,200})\]\(((?:[^()\s]|\([^()\s]{0,200}\)){1,2000})\)/g;
/** Blocks of code, a table's rule, and the lines that the reader itself adds. */
const NO_PROSE = /^ {0,3}```[\s\S]*?^ {0,3}```|^[ |:-]{3,}$|^Published: .{1,30}$|^\[\^\d+\]:.*/gm;

/** The sentences of a text that bear most on a question, and its opening one, in order and without markup. */
export async function extractFrom(text: string, question: string): Promise<ExtractSentence[]> {
  let heading = "";
  const sentences: (Required<ExtractSentence> & { terms: Set<string> })[] = [];
  await giveWay();
  for (const { text: marked } of sentencesOf(text.slice(0, CHARACTERS_READ).replace(NO_PROSE, ""))) {
    await giveWay();
    if (/^#{1,6} /.test(marked)) heading = marked;
    const links = [...marked.matchAll(LINK)].map(([, label = "", url = ""]) => ({ label, url }));
    const plain = withoutMarkup(marked);
    if (heading === marked || plain.length < 12) continue;
    const pieces = split(plain, SENTENCE_TOKENS).map((piece) => ({
      text: piece.trim(),
      links: links.filter(({ label, url }) => /^https?:/.test(url) && piece.includes(withoutMarkup(label))),
      terms: termsOf(`${heading.replace(LINK, "$1")} ${piece}`),
    }));
    sentences.push(...pieces);
  }
  const coverage = coverageOf(
    question,
    sentences.map(({ terms }) => terms),
  );
  const opening = sentences.find((one) => one.text.length > 40 && !one.text.includes("|"));
  const own = sentences.map(({ terms }) => coverage(terms));
  // A sentence often finishes the thought of the one before, under a pronoun.
  const scores = sentences.map((one, at) => (one === opening ? 2 : (own[at] ?? 0) + 0.3 * (own[at - 1] ?? 0)));
  const best = [...scores.entries()].sort(([, a], [, b]) => b - a).slice(0, MOST_SENTENCES);
  return best
    .sort(([a], [b]) => a - b)
    .flatMap(([at]) => sentences[at] ?? [])
    .map(({ text, links }) => ({ text, ...(links.length > 0 && { links: links.slice(0, 8) }) }));
}

/** Takes away only what the citation check also ignores, so that the result is still a quote. */
function withoutMarkup(markdown: string): string {
  return markdown
    .replace(/\\?\[\^\d{1,3}\\?\]/g, "")
    .replace(LINK, "$1")
    .replace(/\\(?=[[\]])/g, "")
    .replace(/^(?:[-*>|] |\d{1,3}\. )+| \|$|\*\*|(?<![\p{L}\d])\*(?=\S)|(?<=\S)\*(?![\p{L}\d])/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

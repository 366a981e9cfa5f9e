// Reads the pages behind a search's results, side by side and within a time limit.
import type { ThreadId } from "../core/thread/place.ts";
import { extractFrom } from "../documents/extract.ts";
import { leadsFrom } from "../documents/leads.ts";
import { bestSentences, type Candidate } from "../documents/ranking.ts";
import { phraseOf, subjectOf } from "../documents/terms.ts";
import type { ReadPage } from "./page.ts";
import type { Search } from "./search/index.ts";
import type { SearchResult } from "./search/route.ts";

/** A page that takes longer is represented by its snippet. */
const READING_MS = 12_000;
const FOLLOWING_MS = 15_000;
const LEADS = { count: 3, pagesEach: 2 };

export interface ResultPage extends Candidate {
  text: string;
  date?: string;
}

export interface Reading {
  readPage: ReadPage;
  thread: ThreadId;
  /** What the pages' sentences are chosen for. */
  question: string;
  signal: AbortSignal;
}

/** The top results, and up to two lower ones that the question or the best of those pages names. */
export async function readResults(results: SearchResult[], count: number, reading: Reading): Promise<ResultPage[]> {
  const limited = { ...reading, signal: AbortSignal.any([reading.signal, AbortSignal.timeout(READING_MS)]) };
  const read = (some: SearchResult[]): Promise<ResultPage[]> =>
    Promise.all(some.map(async (result) => ({ ...(await open(result, limited)), rank: results.indexOf(result) })));
  const top = await read(results.slice(0, count));
  const best = bestSentences(top, reading.question).slice(0, 3);
  const named = phraseOf([reading.question, ...best.map(({ sentence }) => sentence.text)].join(" "));
  const lower = results.slice(count).filter(({ title }) => named.includes(subjectOf(title)));
  return [...top, ...(await read(lower.slice(0, 2)))];
}

/** The further pages that the links and names in the best sentences lead to. A lead that fails is passed over. */
export async function followLeads(pages: ResultPage[], search: Search, reading: Reading): Promise<ResultPage[]> {
  const limited = { ...reading, signal: AbortSignal.any([reading.signal, AbortSignal.timeout(FOLLOWING_MS)]) };
  const known = new Set(pages.map(({ address }) => address));
  const leads = leadsFrom(pages, reading.question).slice(0, LEADS.count);
  const found = await Promise.all(
    leads.map(async (lead) => {
      if ("url" in lead) return [await open({ title: "", url: lead.url, snippet: "" }, limited)];
      const results = await search(lead.query, limited.signal).catch(() => []);
      return readResults(results, LEADS.pagesEach, { ...limited, question: `${lead.query} ${reading.question}` });
    }),
  );
  const fresh = found.flat().filter(({ address, text }) => text && !known.has(address) && known.add(address));
  return fresh.map((page) => ({ ...page, rank: undefined }));
}

async function open(result: SearchResult, { readPage, thread, question, signal }: Reading): Promise<ResultPage> {
  const page = result.text ? undefined : await readPage(thread, result.url, signal).catch(() => undefined);
  const text = result.text ?? page?.text ?? result.snippet;
  const title = result.title || page?.title || result.url;
  const sentences = await extractFrom(text, question);
  return { title, address: result.url, text, date: result.date ?? page?.date, sentences };
}

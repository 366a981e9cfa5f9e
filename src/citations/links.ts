// Makes a checked answer's citations into links, for a place that can show them.
import type { Source } from "../core/thread/gathered.ts";
import { withoutSourceList } from "./review.ts";
import { citationsIn, edited, proseOf } from "./syntax.ts";

const ENTRY = /^- \[(\d+)\] (.*) <(https?:[^<>\s]+)>$/gm;

export type Address = Pick<Source, "number" | "address">;

/** The web sources that an answer lists at its end. */
export function listedIn(answer: string): Address[] {
  const list = answer.slice(withoutSourceList(answer).length);
  return [...list.matchAll(ENTRY)].map(([, number, , address = ""]) => ({ number: Number(number), address }));
}

/** The list of sources is left alone, and so are a table's rows, since a table may be shown as plain aligned text. */
export function withLinks(text: string, sources: Address[]): string {
  const prose = proseOf(text).replace(/^ {0,3}\|.*|^- \[\d+\] .*[>`]$/gm, (row) => " ".repeat(row.length));
  const edits = citationsIn(prose).flatMap(({ start, end, numbers }) => {
    const addresses = [...new Set(numbers)].map((number) => sources.find((one) => one.number === number));
    const isPlain = /^\[[\d, ]+\]$/.test(text.slice(start, end));
    if (!isPlain || !addresses.every((one) => /^https?:/.test(one?.address ?? ""))) return [];
    return {
      start,
      end,
      text: addresses.map((one) => `[[${one?.number}]](<${one?.address.replace(/[<>\s]/g, encodeURI)}>)`).join(""),
    };
  });
  return edited(text, edits);
}

/** Each source's title becomes its link. Its host stays in sight, because a page chooses its own title. */
export function withLinkedList(answer: string, sources: Address[]): string {
  return answer.replace(ENTRY, (entry, number, title: string, address: string) =>
    sources.some((one) => one.address === address)
      ? `\\[${number}\\] [${title}](<${address}>) · ${URL.parse(address)?.hostname.replace(/^www\./, "")}`
      : entry,
  );
}

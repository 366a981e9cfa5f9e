import { review } from "../../src/citations/review.ts";

/** A thread that has read these pages, each under its title. `more` is the rest of its state. */
export function threadWith(pages: Record<string, string>, more = {}) {
  const sources = Object.keys(pages).map((title, at) => ({
    number: at + 1,
    address: `https://example.org/${title.toLowerCase()}`,
    title,
    keys: [title],
  }));
  const state = { sources, links: new Map(sources.map(({ address }) => [address, "outside" as const])), ...more };
  const records = { get: async (key: string) => pages[key] } as never;
  const reviewed = (answer: string, rejected?: string[]) => review(records, state, answer, rejected);
  return { reviewed, shown: async (answer: string) => (await reviewed(answer)).text.split("\n\n**Sources**")[0] };
}

// Checks an answer against the thread's sources. What is found is only found: nothing here calls it true.

import type { Records } from "../core/ports/store.ts";
import type { Doubt } from "../core/thread/events.ts";
import type { Source } from "../core/thread/gathered.ts";
import { LINK } from "../core/thread/links.ts";
import type { ThreadState } from "../core/thread/state.ts";
import { codeSpan, escapeMarkdown } from "../markdown/text.ts";
import { invented } from "./invented.ts";
import { type Flaw, marksFor, unmarked } from "./marks.ts";
import { readerOf } from "./reader.ts";
import { entriesIn, referencesIn, renumbered } from "./references.ts";
import { citedIn, type Edit, edited, proseOf, type Span } from "./syntax.ts";
import { badClaims, badQuotes, without, withoutVerbatim } from "./unsupported.ts";

/** The tools whose results are the model's own working. */
const CALCULATORS = ["calculate", "javascript", "python", "shell", "query_table"];
const MOST_WORKING = 50_000;
const SOURCES = "\n\n**Sources**\n";

type Thread = Pick<ThreadState, "sources" | "links"> & Partial<Pick<ThreadState, "run" | "transcript">>;

export interface Review {
  /** The answer with its flaws marked, and the sources that it cites. */
  text: string;
  problems: string[];
  /** The unmarked claims that code could not decide, most doubtful first. */
  doubts: Doubt[];
}

/** `rejected` has the claims of earlier `doubts` that a model has judged unsupported. */
export async function review(
  records: Records,
  state: Thread,
  written: string,
  rejected: string[] = [],
): Promise<Review> {
  const { sources } = state;
  const { text: answer, strays } = renumbered(unmarked(written), sources);
  const whole = { answer, prose: proseOf(answer), sources, reader: readerOf(records) };
  const prose = await withoutVerbatim(whole);
  const references = referencesIn(prose);
  const body = { ...whole, prose: without(prose, references.all) };

  const given = givenIn(state);
  const earlier = [...invented(prose, state, strays), ...(await badQuotes(body, given))];
  const claims = await badClaims(body, { given, earlier, rejected });
  const flaws = [...earlier, ...claims.flaws].sort((a, b) => a.at - b.at);

  const cited = citedIn(prose, sources);
  const dropped = cited.length ? references.lists.flatMap((list) => replaced(answer, list, sources, flaws)) : [];
  const text = edited(answer, [...marksFor(flaws), ...dropped]);
  return {
    text: cited.length ? text.trimEnd() + SOURCES + sourceList(cited) : text,
    problems: [...new Set(flaws.map(({ problem }) => problem))].slice(0, 10),
    doubts: claims.doubts,
  };
}

/** A checked answer, up to the list of sources that the check put at its end. */
export function withoutSourceList(answer: string): string {
  const at = answer.lastIndexOf(`${SOURCES}- [`);
  return at < 0 || answer.includes("\n\n", at + 2) ? answer : answer.slice(0, at);
}

export function sourceList(sources: Source[]): string {
  const line = ({ number, title, address, date }: Source): string => {
    const name = `${[...title].slice(0, 120).join("")}${date ? ` (${date.slice(0, 40)})` : ""}`.replace(/\s+/g, " ");
    return /^https?:/.test(address)
      ? `- [${number}] ${escapeMarkdown(name)} <${address.replace(/[<>\s]/g, encodeURI)}>`
      : `- [${number}] ${codeSpan(address)}`;
  };
  return sources.map(line).join("\n");
}

/** The part of the model's own list that ours takes the place of. An entry with a flaw stays, to show its mark. */
function replaced(answer: string, list: Span, sources: Source[], flaws: Flaw[]): Edit[] {
  const entries = entriesIn(answer, list, sources);
  const sound = entries.filter(({ start, end, source }) => source && !flaws.some(({ at }) => at > start && at <= end));
  const gap = /\s{0,4}$/.exec(answer.slice(Math.max(list.start - 4, 0), list.start))?.[0].length ?? 0;
  return (sound.length === entries.length ? [{ ...list, start: list.start - gap }] : sound).map(({ start, end }) => ({
    start,
    end,
    text: "",
  }));
}

/** The question, and what tools calculated. The transcript has earlier runs, and the log what was compacted. */
function givenIn({ run, transcript = [] }: Thread): string {
  const calls =
    run?.log.flatMap((event) => (event.type === "reply" || event.type === "calls" ? event.calls : [])) ?? [];
  const ids = new Set(calls.filter(({ name }) => CALCULATORS.includes(name)).map(({ id }) => id));
  const results = new Set([
    ...transcript.flatMap(({ message }) =>
      message.role === "tool" && CALCULATORS.includes(message.name) ? message.text : [],
    ),
    ...(run?.log.flatMap((event) => (event.type === "result" && ids.has(event.callId) ? event.text : [])) ?? []),
  ]);
  const question = run?.task.slice(0, MOST_WORKING).replace(LINK, "") ?? "";
  return `${question}\n${[...results].join("\n").slice(-MOST_WORKING)}`;
}

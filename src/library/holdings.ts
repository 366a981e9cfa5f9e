// What a thread adds to the library. Like the chat, the library is a view of the journal.
import { createHash } from "node:crypto";
import { citationsIn, citedIn, edited } from "../citations/syntax.ts";
import { type Entry, type EventOf, is } from "../core/thread/events.ts";
import { threadFold } from "../core/thread/fold.ts";
import type { Fold } from "../core/thread/fold-cache.ts";
import { linkKey } from "../core/thread/links.ts";
import type { Attachment } from "../core/thread/place.ts";
import { isRunning, type RunningState, type ThreadState } from "../core/thread/state.ts";
import { head } from "../core/tokens.ts";
import { modes } from "../modes/index.ts";
import type { Item } from "../store/library.ts";

const TITLE_TOKENS = 40;
const WEB_TOOLS = ["web_search", "read_page"];
const WEB_ADDRESS = /^https?:/;

export interface Holding {
  item: Item;
  /** The position of the event that it came from. */
  seq: number;
  /** Its text, or the key of the record that holds that. */
  content: { text: string } | { record: string };
}

export interface Holdings {
  seq: number;
  state: ThreadState;
  /** By the ids of their items. They outlast `clear`, as notes do. */
  all: Map<string, Holding>;
  senders: WeakMap<Attachment, Sender>;
  /** Who sent each attached file, by its path. */
  files: Map<string, Sender>;
  /** The addresses of the sources that came from the chat, a note or another thread's work, or were deleted. */
  borrowed: Set<string>;
}

interface Sender {
  message: string;
  by: string;
  at: number;
}

const threads = threadFold(modes);

export const holdingsFold: Fold<Holdings> = {
  start: (thread) => ({
    seq: 0,
    state: threads.start(thread),
    all: new Map(),
    senders: new WeakMap(),
    files: new Map(),
    borrowed: new Set(),
  }),
  apply(holdings, entry) {
    const { state } = holdings;
    const { event, at } = entry;
    if (event.type === "purged") holdings.all.clear();
    if (event.type === "message") {
      for (const one of event.attachments ?? [])
        holdings.senders.set(one, { message: event.id, by: event.author.name, at });
    }
    if (isRunning(state)) {
      const sender = event.type === "attached" && state.unfetched[0] && holdings.senders.get(state.unfetched[0]);
      if (sender && event.file) holdings.files.set(event.file.path, sender);
      if (event.type === "source") addSource(holdings, state, entry, event);
      if (event.type === "finished" && event.outcome === "answered") addReport(holdings, state, entry);
    }
    threads.apply(state, entry);
    // This copy of the state need not keep the prompt.
    state.transcript.length = 0;
    if (event.type === "finding") updateFindings(holdings, entry, [event.number, event.supersedes, event.contradicts]);
    if (event.type === "vote") updateFindings(holdings, entry, [event.finding]);
  },
};

export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 12);
}

/** The parts of an item that say where and when it came to be. */
function originOf(
  { place, run, readPrivate }: ThreadState,
  at: number,
): Pick<Item, "place" | "at" | "by" | "confidential"> | undefined {
  return place && run && { place, at, by: run.owner.name, confidential: readPrivate };
}

function addSource(holdings: Holdings, state: RunningState, { seq, at }: Entry, source: EventOf<"source">): void {
  const { address, title, key, date, snippet } = source;
  const origin = originOf(state, at);
  // An event of format 1 does not name its tool. Only the web tools could give a web address then.
  const tools = source.tool ? [source.tool] : state.run.open.map(({ call }) => call.name);
  const sender = holdings.files.get(address);
  const hold = (item: Item): void => void holdings.all.set(item.id, { item, seq, content: { record: key } });
  if (!origin) return;
  if (sender) {
    const id = digestOf(state.id, "file", address);
    // A later reading may be of a file that the model has rewritten.
    if (!holdings.all.has(id)) hold({ ...origin, ...sender, id, kind: "file", title, confidential: true });
  } else if (WEB_ADDRESS.test(address) && tools.some((tool) => WEB_TOOLS.includes(tool))) {
    const url = linkKey(address);
    const id = digestOf(state.id, "page", url);
    if (!snippet) hold({ ...origin, id, kind: "page", title, url, published: date, confidential: false });
  } else if (!(WEB_ADDRESS.test(address) && source.tool === "search_library")) holdings.borrowed.add(address);
}

/** Findings that were replaced leave the library, and one that is disputed says so. */
function updateFindings(holdings: Holdings, { seq: now, at }: Entry, numbers: (number | undefined)[]): void {
  const { state, all, borrowed } = holdings;
  const findings = numbers.flatMap((number = 0) => state.research.findings[number - 1] ?? []);
  for (const { seq, claim, evidence, votes, supersededBy } of findings) {
    const id = digestOf(state.id, "finding", seq);
    const quotes = evidence.map(({ source, quote }) => ({ quote, address: state.sources[source - 1]?.address ?? "" }));
    if (supersededBy || quotes.some(({ address }) => borrowed.has(address))) {
      all.delete(id);
      continue;
    }
    const first = seq === now ? originOf(state, at) : undefined;
    const item =
      all.get(id)?.item ?? (first && ({ ...first, id, kind: "finding", title: head(claim, TITLE_TOKENS) } as const));
    if (!item) continue;
    const disputed = [...votes.values()].some((vote) => vote.disputed) ? "Disputed: " : "";
    const text = [disputed + claim, ...quotes.map(({ quote, address }) => `“${quote}” (${address})`)].join("\n");
    all.set(id, { item, seq, content: { text } });
  }
}

/**
 * A report is the closing answer of a plan or of research, if it cites a source. Its lines that cite a borrowed source
 * are left out, so that removing the original is enough.
 */
function addReport(holdings: Holdings, { id: thread, run, sources }: RunningState, { seq, at }: Entry): void {
  const [answer] = run.log.slice(-1).filter(is("answer"));
  const start = originOf(holdings.state, at);
  if (!answer || !start || run.traits.conversational) return;
  const own = answer.text
    .split("\n")
    .filter((line) => !citedIn(line, sources).some(({ address }) => holdings.borrowed.has(address)))
    .join("\n");
  if (citedIn(own, sources).length === 0) return;
  // In another thread, these numbers would name other sources.
  const text = edited(
    own,
    citationsIn(own).map(({ start, end }) => ({ start: own[start - 1] === " " ? start - 1 : start, end, text: "" })),
  );
  const id = digestOf(thread, "report", seq);
  holdings.all.set(id, {
    item: { ...start, id, kind: "report", title: head(run.task.replace(/\s+/g, " "), TITLE_TOKENS) },
    seq,
    content: { text },
  });
}

// Works out how a journal must be rewritten, so that nothing is left of a deleted message or of an edit's old words.
import { giveWay } from "../../core/pace.ts";
import { READ_ON, wholeKey } from "../../core/prompt/excerpt.ts";
import { type Entry, type Event, GONE } from "../../core/thread/events.ts";
import { threadFold } from "../../core/thread/fold.ts";
import type { Attachment, ThreadId } from "../../core/thread/place.ts";
import { callKey } from "../../core/thread/results.ts";
import { modes } from "../../modes/index.ts";
import { addressOf, isCopyOf } from "./intake.ts";
import { addCopies, addTrace, CHARACTERS_TRACED, inJson, scrubbed, type Traces, tracesIn } from "./scrub.ts";

const ERASED: Event = { type: "erased" };
const threads = threadFold(modes);

export interface Erasure {
  /** The entries that differ. */
  entries: Entry[];
  /** The keys of the records to delete, and the workspace's files. */
  records: string[];
  files: string[];
  /** The keys of the sources that stay. Two sources or results with the same text share its record. */
  kept: Set<string>;
  /** The keys of the records that may repeat what was erased. */
  copies: string[];
  traces: Traces;
}

/** `textAt` gives the start of the source with this key, if it is still there. */
export async function planErasure(
  thread: ThreadId,
  entries: Entry[],
  textAt: (key: string, length: number) => Promise<string | undefined>,
): Promise<Erasure> {
  const plan: Erasure = {
    entries: [],
    records: [],
    files: [],
    kept: new Set(),
    copies: [],
    traces: { texts: new Map(), sources: new Set() },
  };
  const { fetches, unanswered } = replay(thread, entries);
  const changes = entries.flatMap(({ seq, event }) => (event.type === "changed" ? { ...event, seq } : []));
  const replaced = new Map<number, Event>();
  const texts: string[] = [];

  for (const { seq, event } of entries) {
    if (event.type === "message") {
      const latest = changes.findLast((change) => change.seq > seq && isCopyOf(event, change.message));
      if (!latest) continue;
      const { text = GONE, files = [] } = latest;
      const attachments = event.attachments?.filter((one) => files.includes(addressOf(one)));
      for (const one of event.attachments ?? []) if (!attachments?.includes(one)) dropFile(fetches.get(one) ?? []);
      if (text === event.text && attachments?.length === event.attachments?.length) continue;
      addTrace(plan.traces, event.text, latest.text);
      const addressed = event.addressed && !(latest.text === undefined && unanswered.has(seq));
      replaced.set(seq, { ...event, text, attachments, addressed });
    }
    if (event.type === "source") {
      // A query's result is a source too, whose address names the files that it read.
      const isQuery = event.tool === "query_table";
      const ofFile = plan.files.some((path) => (isQuery ? namesFile(event.address, path) : event.address === path));
      if (!ofFile && !changes.some((change) => change.seq > seq && change.message === event.message)) continue;
      texts.push((await textAt(event.key, CHARACTERS_TRACED)) ?? "");
      plan.traces.sources.add(event.number);
      plan.records.push(event.key);
      // A link stays, so that the number leads to the message as it is now.
      const address = /^https?:/.test(event.address) ? event.address : GONE;
      replaced.set(seq, {
        type: "source",
        number: event.number,
        address,
        title: GONE,
        key: `${thread}:source:`,
        tool: event.tool,
      });
    }
  }

  function dropFile(step: Entry[]): void {
    for (const { seq, event } of step) {
      if (event.type === "attached" && event.file) plan.files.push(event.file.path);
      if (event.type === "attached" && event.transcript) addTrace(plan.traces, event.transcript);
      if (event.type === "note" && event.image) plan.records.push(event.image);
      if (event.type === "attached" || event.type === "note") replaced.set(seq, ERASED);
    }
  }

  for (const { seq, event } of entries) if (event.type === "source" && !replaced.has(seq)) plan.kept.add(event.key);
  const from = Math.min(...replaced.keys());
  const written = JSON.stringify(entries.filter(({ seq, event }) => seq > from && event.type !== "message"));
  for (const text of texts) await addCopies(plan.traces, text, written);
  const repeated = await tracesIn(written, plan.traces, inJson);
  const readers = callsOn(plan.files, entries);
  const finished = new Set(entries.flatMap(({ event }) => (event.type === "result" ? event.callId : [])));
  for (const entry of entries) {
    const { seq, event } = entry;
    await giveWay();
    const next = event.type === "changed" ? ERASED : (replaced.get(seq) ?? (seq > from ? derived(event) : event));
    if (JSON.stringify(next) !== JSON.stringify(event)) plan.entries.push({ ...entry, event: next });
  }
  return plan;

  /** An event that came after something which is being erased, without whatever it may have taken from that. */
  function derived(event: Event): Event {
    if (event.type === "message" || event.type === "source") return event;
    if (event.type === "compaction" && !event.voided) {
      plan.records.push(wholeKey(thread, `m${event.through}`));
      return { ...event, summary: "", voided: true };
    }
    if (event.type === "clipped") {
      plan.records.push(wholeKey(thread, `m${event.turn}-${event.seen}`));
      return ERASED;
    }
    if (event.type === "result" && readers.has(event.callId)) {
      plan.records.push(wholeKey(thread, event.callId));
      return { type: "result", callId: event.callId, status: event.status, text: GONE };
    }
    if (event.type === "result" && event.text.includes(READ_ON)) plan.copies.push(wholeKey(thread, event.callId));
    // Only `inspect` reads the instruction of a call that stands apart, and it may quote any source.
    const clean = scrubbed(
      event.type === "reply" && event.transient ? { ...event, instruction: undefined } : event,
      repeated,
    );
    if (!("calls" in clean && "calls" in event)) return clean;
    // An approval is for a call's exact arguments, so a changed call that has yet to run must never run.
    const calls = clean.calls.map((call, at) =>
      finished.has(call.id) || callKey(call) === callKey(event.calls[at] ?? call) ? call : { ...call, name: "erased" },
    );
    return { ...clean, calls };
  }
}

/** Which events each attachment led to, and the positions of the requests that no run has taken up. */
function replay(thread: ThreadId, entries: Entry[]): { fetches: Map<Attachment, Entry[]>; unanswered: Set<number> } {
  const state = threads.start(thread);
  const fetches = new Map<Attachment, Entry[]>();
  let step: Entry[] | undefined;
  for (const entry of entries) {
    const { event, at } = entry;
    if (event.type === "attached" && state.run && state.unfetched[0]) {
      step = [];
      fetches.set(state.unfetched[0], step);
    }
    // A step's events are written together.
    if (step?.[0] && step[0].at !== at) step = undefined;
    step?.push(entry);
    threads.apply(state, entry);
  }
  const pending = [...state.waiting, ...state.backlog].filter(({ request }) => request);
  return { fetches, unanswered: new Set(pending.map(({ seq }) => seq)) };
}

/** A longer name, such as sales_data.csv beside data.csv, is another file's. */
function namesFile(text: string, path: string): boolean {
  const before = text.split(path).slice(0, -1);
  return before.some((part) => !/[\p{L}\p{N}_-]$/u.test(part.slice(-2)));
}

/** The ids of the calls that name one of these files or its table, and of those that read on in their results. */
function callsOn(paths: string[], entries: Entry[]): Set<string> {
  const plain = (text: string): string =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim()} `;
  const ids = new Set<string>();
  for (const { id, name, args } of entries.flatMap(({ event }) => ("calls" in event ? event.calls : []))) {
    const given = name.includes("search") ? "" : Object.values(args).join(" ");
    const names = (path: string): boolean =>
      namesFile(given, path) || plain(String(args.sql ?? "")).includes(plain(path.replace(/\.[^.]*$/, "")));
    if (paths.some(names) || (name === "read_more" && ids.has(String(args.id)))) ids.add(id);
  }
  return ids;
}

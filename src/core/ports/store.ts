import type { Entry, Event, InboundEvent, Payer } from "../thread/events.ts";
import type { Person, Place, ThreadId } from "../thread/place.ts";

/** The readers that follow every journal: the driver, delivery and the library's index. */
export type Consumer = "work" | "delivery" | "library";

/** A hint may be lost. `draft` is the text streamed so far by the model call that began at position `after`. */
export type Hint =
  /** Only the process that wrote the entries is given them. */
  | { type: "appended"; thread: ThreadId; inbound: boolean; entries?: Entry[] }
  | { type: "draft"; thread: ThreadId; after: number; text: string };

/** What one person spent in one channel, on one model, in one UTC day. */
export interface Spending extends Payer {
  /** When the day began. */
  day: number;
  /** Empty for summaries, commands and a tool's own calls, whose events name no model. */
  model: string;
  tokens: number;
  dollars: number;
  /** How many of the tokens had no known price, and so added no dollars. */
  unpriced: number;
}

/** Each append is atomic, makes the thread due for every consumer, and sends a hint. */
export interface Journal {
  read(thread: ThreadId, after?: number): Promise<Entry[]>;
  /** Whether the thread holds an event with this id, or did before it was purged. */
  holds(thread: ThreadId, id: string): Promise<boolean>;
  /** Returns false, and appends nothing, when the thread already holds an event whose id is `unless`. */
  append(thread: ThreadId, events: InboundEvent[], unless?: string): Promise<boolean>;
  /** Appends nothing, and returns nothing, when another driver has written after position `seen`. */
  commit(thread: ThreadId, events: Event[], seen: number): Promise<Entry[] | undefined>;
  /** Replaces these entries' events, all or none. Only erasure may, and it then commits an `erased` event. */
  rewrite(thread: ThreadId, entries: Entry[]): Promise<void>;
  /** The threads that hold this message, or a source that came from it. */
  threadsWith(message: string): Promise<ThreadId[]>;
  /** The ids that start so, of the messages that any thread holds or has a source from. */
  messagesUnder(prefix: string): Promise<string[]>;
  /** Says when the consumer must next look at the thread, if ever. Ignored when there are entries after `seen`. */
  settle(consumer: Consumer, thread: ThreadId, seen: number, next?: number): Promise<void>;
  /** Threads with work to do or events to deliver, oldest first. May repeat one that is already running. */
  due(consumer: Consumer, now: number): Promise<ThreadId[]>;
  /** The threads of a channel in which a person wrote, latest first. */
  threadsOf(person: string, channel: string, limit: number): Promise<{ thread: ThreadId; at: number }[]>;
  /** When each of the runs that a person started since then began, oldest first. */
  runsSince(person: string, since: number): Promise<number[]>;
  /** What a person's runs, or a channel's, have cost since then. */
  spentSince(whose: keyof Payer, id: string, since: number): Promise<{ dollars: number; tokens: number }>;
  /** What `spentSince` sums, in parts and oldest first: one person's, or everybody's. */
  spending(since: number, person?: string): Promise<Spending[]>;
  /** Who and where it was, when a person last wrote or someone last wrote in a channel. Commands count too. */
  lastSeen(whose: keyof Payer, id: string): Promise<{ person: Person; place: Place } | undefined>;
  /** Threads in which someone wrote, or a run asked for approval or ended, since then. */
  activeThreads(since: number): Promise<ThreadId[]>;
  /** The threads of a channel in which a watch or a reminder was ever set. */
  watchedThreads(channel: string): Promise<ThreadId[]>;
  /** The threads in which a person has set a watch or a reminder, and the latest in which they had a run. */
  workOf(person: string, limit: number): Promise<ThreadId[]>;
  notify(hint: Hint): void;
  /** Returns a function that unsubscribes. */
  subscribe(listener: (hint: Hint) => void): () => void;
}

/** Keyed JSON records. A thread's keys start with its id and a colon. A storage failure rejects. */
export interface Records {
  get<Value>(key: string): Promise<Value | undefined>;
  set(key: string, value: unknown, ttlMs?: number): Promise<unknown>;
  delete(key: string): Promise<unknown>;
}

/** Runs at most one job for each thread at a time. Waking a thread during its job runs the job once more afterwards. */
export interface Queue {
  wake(thread: ThreadId): void;
  /** Takes no more wakes, and resolves when the running jobs have ended. */
  close(): Promise<void>;
}

type LogLine = (fields: object, message: string) => void;

export interface Log {
  debug: LogLine;
  info: LogLine;
  warn: LogLine;
  error: LogLine;
}

/** Runs the job once it has one of a fixed number of places, which all processes share. */
export type Slots = <Result>(signal: AbortSignal, job: () => Promise<Result>) => Promise<Result>;

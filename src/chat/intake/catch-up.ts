import { setTimeout as sleep } from "node:timers/promises";
import { locationOf, type ThreadId } from "../../core/thread/place.ts";
import { awaitingReactions } from "../delivery/reactables.ts";
import {
  type ChatLocation,
  isFailure,
  type MessageId,
  type MissedEvents,
  type Platform,
  PlatformError,
  type Scan,
} from "../platform.ts";
import type { ChatServices } from "./services.ts";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const TICK_MS = 1000;
/** A dead socket is noticed sooner than this. It counts ticks, because a suspended machine's clock runs on. */
const TICKS_TO_TRUST = 180;
/** The platform's clock dates the messages, and ours dates the cursor. */
const CLOCK_SKEW_MS = 60_000;
const UNPACED_CALLS = 20;
const LONGEST_RETRY_MS = 120_000;
/** These searches cost a request for each person or finding, so they cover only the newest. */
const MOST_PEOPLE = 50;
const MOST_FINDINGS = 100;

/** Has each platform pass on what it missed, now and after every gap. Returns a function that ends this. */
export function startCatchUp(services: ChatServices, hours: number, tickMs = TICK_MS): () => void {
  const ending = new AbortController();
  for (const platform of hours > 0 ? services.platforms : []) {
    if (platform.missed) void keepUp(services, platform, platform.missed, { hours, tickMs, signal: ending.signal });
  }
  return () => ending.abort();
}

/** The cursor is a time before which everything was handled. */
async function keepUp(
  services: ChatServices,
  platform: Platform,
  missed: MissedEvents,
  { hours, tickMs, signal }: { hours: number; tickMs: number; signal: AbortSignal },
): Promise<void> {
  const key = `catch-up:${platform.name}`;
  let covered: number | undefined;
  let quiet = { from: Date.now(), ticks: 0 };

  async function advance(time: number): Promise<void> {
    await services.records.set(key, Math.max((await services.records.get<number>(key)) ?? 0, time - CLOCK_SKEW_MS));
    quiet = { from: Date.now(), ticks: 0 };
  }

  async function tick(): Promise<void> {
    const [gaps, now] = [missed.gaps(), Date.now()];
    if (gaps === covered) return ++quiet.ticks < TICKS_TO_TRUST ? undefined : advance(quiet.from);
    const cursor = await services.records.get<number>(key);
    if (cursor === undefined) await services.records.set(key, now);
    else {
      if (cursor < now - hours * HOUR_MS)
        services.log.warn({ platform: platform.name }, `Messages older than CATCH_UP_HOURS (${hours}) get no answer.`);
      const scan = { since: Math.max(cursor, now - hours * HOUR_MS), call: paced(missed.pauseMs, signal) };
      await readAll(services, platform.name, missed, scan, cursor);
      if (missed.gaps() !== gaps) throw new Error("more was missed meanwhile");
      await advance(now);
      services.log.info({ platform: platform.name }, "caught up");
    }
    covered = gaps;
  }

  for (let waitMs = tickMs; !signal.aborted; await sleep(waitMs, undefined, { signal }).catch(() => {})) {
    try {
      if (platform.connected?.() !== false) await tick();
      waitMs = tickMs;
    } catch (err) {
      waitMs = Math.min(waitMs * 2, LONGEST_RETRY_MS);
      if (!signal.aborted) services.log.warn({ platform: platform.name, err }, "could not catch up yet; trying again");
    }
  }
}

/** Leaves most of the rate limit to live work. A limit is waited out in place, so a long read keeps its progress. */
function paced(pauseMs: number, signal: AbortSignal): Scan["call"] {
  let calls = 0;
  return async (request) => {
    for (;;) {
      if (++calls > UNPACED_CALLS) await sleep(pauseMs, undefined, { signal });
      signal.throwIfAborted();
      try {
        return await request().finally(() => signal.throwIfAborted());
      } catch (error) {
        if (!(error instanceof PlatformError) || error.retryAfterMs === undefined) throw error;
        await sleep(error.retryAfterMs, undefined, { signal });
      }
    }
  };
}

/** Rejects when some place has to be read again, but only after trying all the others. */
async function readAll(
  services: ChatServices,
  name: string,
  missed: MissedEvents,
  scan: Scan,
  cursor: number,
): Promise<void> {
  const seen = new Set<string>();
  const failures: unknown[] = [];

  function note(location: ChatLocation, err: unknown): void {
    if (err instanceof Error && err.name === "AbortError") throw err;
    if (isFailure(err, "closed")) services.log.warn(location, `Cannot catch up there. ${err.message}`);
    else if (isFailure(err, "missing", "rejected")) services.log.debug({ ...location, err }, "cannot catch up there");
    else failures.push(err);
  }

  async function read(location: ChatLocation): Promise<void> {
    const key = `${location.channel}:${location.thread}`;
    if (seen.has(key)) return;
    seen.add(key);
    const threads = await missed.passMessages(scan, location).catch((err: unknown) => note(location, err));
    for (const thread of threads ?? []) await read(thread);
  }

  const activeSince = async (time: number): Promise<ThreadId[]> =>
    (await services.journal.activeThreads(time)).filter((thread) => thread.startsWith(`${name}-`));

  // Requests expire, so they go first. Their thread's messages go before them, in case one says stop.
  for (const thread of await activeSince(cursor - DAY_MS - services.approvalMs)) {
    const location = locationOf(thread);
    try {
      for (const request of (await awaitingReactions(services.records, thread)).requests) {
        const before = failures.length;
        await read(location);
        if (failures.length > before) break;
        await missed.passReactions(scan, location, request);
      }
    } catch (err) {
      note(location, err);
    }
  }
  const recent = (await activeSince(scan.since - 30 * DAY_MS)).sort(newestFirst);
  for (const location of await missed.places(scan, recent.map(locationOf))) await read(location);
  for (const person of missed.directChannelOf ? await likelyWriters(services, recent) : []) {
    const channel = await directChannel(services, missed, scan, person).catch((err) => note({ channel: "" }, err));
    if (channel) await read({ channel });
  }
  for (const { location, message } of await findingsIn(services, await activeSince(scan.since - 7 * DAY_MS)))
    await missed.passReactions(scan, location, message).catch((err: unknown) => note(location, err));
  if (failures.length > 0) throw failures[0];
}

/** The people whose first DM is looked for: those named in the settings, and those seen in the newest threads. */
async function likelyWriters({ access, threads }: ChatServices, recent: ThreadId[]): Promise<string[]> {
  const people = new Set(access.users);
  for (const thread of recent.slice(0, MOST_PEOPLE)) {
    const state = await threads.current(thread).catch(() => undefined);
    for (const person of state?.people ?? []) people.add(person);
  }
  return [...people].slice(0, MOST_PEOPLE);
}

/** Discord limits how many DMs a bot may open, so it is asked about each person only once. */
async function directChannel(
  { records }: ChatServices,
  missed: MissedEvents,
  scan: Scan,
  person: string,
): Promise<string | undefined> {
  const key = `direct-channel:${person}`;
  const known = await records.get<string>(key);
  if (known) return known;
  const channel = await missed.directChannelOf?.(scan, person);
  await records.set(key, channel, 90 * DAY_MS);
  return channel;
}

async function findingsIn(
  { records }: ChatServices,
  threads: ThreadId[],
): Promise<{ location: ChatLocation; message: MessageId }[]> {
  const found = [];
  for (const thread of threads.toSorted(newestFirst)) {
    if (found.length >= MOST_FINDINGS) break;
    const { votable } = await awaitingReactions(records, thread);
    found.push(...votable.map((message) => ({ location: locationOf(thread), message })));
  }
  return found;
}

/** On both platforms, a thread's id grows with the time of its first message. */
function newestFirst(a: ThreadId, b: ThreadId): number {
  return Number(b.split("-").at(-1)) - Number(a.split("-").at(-1));
}

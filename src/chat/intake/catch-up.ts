import { setTimeout as sleep } from "node:timers/promises";
import type { ThreadId } from "../../core/thread/place.ts";
import { type Backlog, type Platform, PlatformError, type Spot, type Sweep } from "../platform.ts";
import { openRequests } from "./reactions.ts";
import type { Desk } from "./services.ts";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const TICK_MS = 1000;
/** Longer than a dead socket goes unnoticed. Ticks are counted, because a suspended machine's clock runs on. */
const TICKS_TO_TRUST = 180;
/** The platform's clock dates the messages, and ours dates the cursor. */
const CLOCK_SKEW_MS = 60_000;
const UNPACED_CALLS = 20;
const LONGEST_RETRY_MS = 120_000;

/** Has each platform pass on what it missed, now and after every gap. Returns a function that ends this. */
export function startCatchUp(desk: Desk, hours: number, tickMs = TICK_MS): () => void {
  const ending = new AbortController();
  for (const platform of hours > 0 ? desk.platforms : []) {
    if (platform.backlog) void keepUp(desk, platform, platform.backlog, { hours, tickMs, signal: ending.signal });
  }
  return () => ending.abort();
}

/** The cursor is a time before which everything was handled. */
async function keepUp(
  desk: Desk,
  platform: Platform,
  backlog: Backlog,
  { hours, tickMs, signal }: { hours: number; tickMs: number; signal: AbortSignal },
): Promise<void> {
  const key = `catch-up:${platform.name}`;
  let covered: number | undefined;
  let quiet = { from: Date.now(), ticks: 0 };

  async function advance(time: number): Promise<void> {
    await desk.records.set(key, Math.max((await desk.records.get<number>(key)) ?? 0, time - CLOCK_SKEW_MS));
    quiet = { from: Date.now(), ticks: 0 };
  }

  async function tick(): Promise<void> {
    const [gaps, now] = [backlog.gaps(), Date.now()];
    if (gaps === covered) return ++quiet.ticks < TICKS_TO_TRUST ? undefined : advance(quiet.from);
    const cursor = await desk.records.get<number>(key);
    if (cursor === undefined) await desk.records.set(key, now);
    else {
      const sweep = { since: Math.max(cursor, now - hours * HOUR_MS), call: paced(backlog.pauseMs, signal) };
      await readAll(desk, platform.name, backlog, sweep, cursor);
      if (backlog.gaps() !== gaps) throw new Error("more was missed meanwhile");
      await advance(now);
      desk.log.info({ platform: platform.name }, "caught up");
    }
    covered = gaps;
  }

  for (let waitMs = tickMs; !signal.aborted; await sleep(waitMs, undefined, { signal }).catch(() => {})) {
    try {
      if (platform.connected?.() !== false) await tick();
      waitMs = tickMs;
    } catch (err) {
      waitMs = Math.min(waitMs * 2, LONGEST_RETRY_MS);
      if (!signal.aborted) desk.log.warn({ platform: platform.name, err }, "could not catch up yet; trying again");
    }
  }
}

/** Leaves most of the rate limit to live work. A limit is waited out in place, so a long read keeps its progress. */
function paced(pauseMs: number, signal: AbortSignal): Sweep["call"] {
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
async function readAll(desk: Desk, name: string, backlog: Backlog, sweep: Sweep, cursor: number): Promise<void> {
  const seen = new Set<string>();
  const failures: unknown[] = [];

  function note(spot: Spot, err: unknown): void {
    if (err instanceof Error && err.name === "AbortError") throw err;
    if (err instanceof PlatformError && err.kind !== "temporary")
      desk.log.debug({ ...spot, err }, "cannot catch up there");
    else failures.push(err);
  }

  async function read(spot: Spot): Promise<void> {
    const key = `${spot.channel}:${spot.thread}`;
    if (seen.has(key)) return;
    seen.add(key);
    const threads = await backlog.passMessages(sweep, spot).catch((err: unknown) => note(spot, err));
    for (const thread of threads ?? []) await read(thread);
  }

  const activeSince = async (time: number): Promise<ThreadId[]> =>
    (await desk.journal.activeThreads(time)).filter((thread) => thread.startsWith(`${name}-`));

  // Requests expire, so they go first. Their thread's messages go before them, in case one says stop.
  for (const thread of await activeSince(cursor - DAY_MS - desk.agent.approvalMs)) {
    const spot = spotOf(thread);
    try {
      for (const request of await openRequests(desk, thread)) {
        const before = failures.length;
        await read(spot);
        if (failures.length > before) break;
        await backlog.passReactions(sweep, spot, request);
      }
    } catch (err) {
      note(spot, err);
    }
  }
  const known = (await activeSince(sweep.since - 30 * DAY_MS)).map(spotOf);
  for (const spot of await backlog.places(sweep, known)) await read(spot);
  if (failures.length > 0) throw failures[0];
}

/** Undoes `threadIdOf`, which spares reading a month of journals. Neither platform has a hyphen in its ids. */
function spotOf(id: ThreadId): Spot {
  const [, channel = "", thread] = id.split("-");
  return { channel, thread };
}

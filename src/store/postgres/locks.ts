import { setTimeout as sleep } from "node:timers/promises";
import { aborted } from "node:util";
import PQueue from "p-queue";
import pg from "pg";
import { UserError } from "../../core/errors.ts";
import type { Log, Slots } from "../../core/ports/store.ts";

/** The server ends a session that stays silent, which frees the locks of a frozen or unplugged process. */
const SILENCE = { limit: "SET idle_session_timeout = '10s'", pingMs: 2000 };
const RETRY_MS = { busy: 20, away: 1000 };
/** Slots are numbered from 1. Lock 0 is held by the process that is first in line for a slot. */
const LINE = 0;
/** The shared lock cannot be had while a process is in line, so no newcomer takes a slot ahead of it. */
const TAKE_SLOT = `
  SELECT slot FROM (SELECT generate_series(1, $2::integer) AS slot) AS slots
  WHERE CASE WHEN slot = ANY ($3) THEN false WHEN $4 OR pg_try_advisory_xact_lock_shared(hashtext($1), ${LINE})
        THEN pg_try_advisory_lock(hashtext($1), slot) END LIMIT 1`;

interface Locks {
  /** Rejects when another process holds the lock. */
  hold(name: string, onLost?: () => void): Promise<void>;
  slots(name: string, limit: number): Slots;
  close(): Promise<void>;
}

/** These are advisory locks, which the server releases when the session that holds them ends. */
export function postgresLocks(config: pg.PoolConfig, log?: Log): Locks {
  const closers: (() => Promise<unknown>)[] = [];

  /** A pool of one is a single session, made again when it is lost. */
  function session(ping = (pool: pg.Pool): Promise<unknown> => pool.query("SELECT 1")): pg.Pool {
    const onConnect = (made: pg.ClientBase): Promise<unknown> => made.on("error", () => {}).query(SILENCE.limit);
    const pool = new pg.Pool({ ...config, onConnect, max: 1, idleTimeoutMillis: 0 });
    const timer = setInterval(() => pool.waitingCount || ping(pool).catch(() => {}), SILENCE.pingMs);
    let client: pg.Client | undefined;
    closers.push(() => {
      clearInterval(timer);
      // The pool alone would wait for a query that is still in line.
      return Promise.all([pool.end(), client?.end()]);
    });
    return pool.on("error", () => {}).on("connect", (made) => (client = made as pg.Client));
  }

  async function hold(name: string, onLost?: () => void): Promise<void> {
    const take = async (pool: pg.Pool): Promise<boolean> =>
      (await pool.query("SELECT 1 WHERE pg_try_advisory_lock(hashtext($1), 1)", [name])).rowCount === 1;
    // Each ping takes the lock again, in case the session was lost and made anew.
    const pool: pg.Pool = session(async () => (await take(pool)) || onLost?.());
    if (await take(pool)) return;
    throw new UserError(
      name === "bot"
        ? "Another gateway is already running on this database, and two would post everything twice. Stop it first, or start this one with --role worker."
        : "This thread is already open in another Threadwright. Close that one, or choose another with --thread.",
    );
  }

  function slots(name: string, limit: number): Slots {
    // Waiting in line blocks a session, and slots must be given back meanwhile.
    const [holder, line] = [session(), session()];
    const turns = new PQueue({ concurrency: 1 });
    const held = new Set<number>();
    const tryTake = async (first: boolean): Promise<number | undefined> =>
      (await holder.query(TAKE_SLOT, [name, limit, [...held], first])).rows[0]?.slot;

    async function waitInLine(signal: AbortSignal): Promise<number | undefined> {
      await line.query("SELECT pg_advisory_lock(hashtext($1), $2)", [name, LINE]);
      try {
        for (; !signal.aborted; await sleep(RETRY_MS.busy)) {
          const slot = await tryTake(true);
          if (slot) return slot;
        }
      } finally {
        await unlock(line, name, LINE);
      }
    }

    async function take(signal: AbortSignal): Promise<number | undefined> {
      while (!signal.aborted) {
        try {
          const slot = (await tryTake(false)) ?? (await waitInLine(signal));
          if (slot) held.add(slot);
          return slot;
        } catch (err) {
          log?.warn({ err }, "cannot ask PostgreSQL for a turn at the model");
          await sleep(RETRY_MS.away);
        }
      }
    }

    return async (signal, job) => {
      const taking = turns.add(() => take(signal));
      try {
        await Promise.race([taking, aborted(signal, taking)]);
        signal.throwIfAborted();
        return await job();
      } finally {
        void taking.then((slot) => slot && held.delete(slot) && unlock(holder, name, slot));
      }
    };
  }

  return { hold, slots, close: async () => void (await Promise.all(closers.splice(0).map((close) => close()))) };
}

/** A failure can be ignored, because the pool then ends the session, and that releases the lock too. */
async function unlock(session: pg.Pool, name: string, number: number): Promise<void> {
  await session.query("SELECT pg_advisory_unlock(hashtext($1), $2)", [name, number]).catch(() => {});
}

import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";

/** At most `requests` start in any `seconds`, and at most `concurrency` run at once. */
export interface Rate {
  requests: number;
  seconds: number;
  concurrency: number;
}

export interface Throttle {
  /** Runs the request in its turn. Throws, without sending it, if that turn is more than `maxWaitMs` away. */
  run<Value>(request: () => Promise<Value>, signal: AbortSignal, maxWaitMs: number): Promise<Value>;
  /** Starts nothing for this long. */
  pause(ms: number): void;
}

/** Requests that leave on time can still arrive too close together. */
const MARGIN_MS = 100;

/** p-queue's own interval is a fixed window, which allows a double burst and cannot say how long the wait is. */
export function createThrottle({ requests, seconds, concurrency }: Rate): Throttle {
  const queue = new PQueue({ concurrency });
  const starts: number[] = [];
  let pausedUntil = 0;

  function waitMs(): number {
    const windowEnd = (starts.at(-requests) ?? Number.NEGATIVE_INFINITY) + seconds * 1000 + MARGIN_MS;
    return Math.max(0, Math.max(pausedUntil, windowEnd) - Date.now());
  }

  return {
    async run<Value>(request: () => Promise<Value>, signal: AbortSignal, maxWaitMs: number): Promise<Value> {
      const deadline = Date.now() + maxWaitMs;
      function checkedWaitMs(): number {
        signal.throwIfAborted();
        const wait = waitMs();
        if (Date.now() + wait <= deadline) return wait;
        throw new Error(`skipped to keep to its rate limit; try again in ${Math.ceil(wait / 1000) || 1} s`);
      }
      // Before queueing too, so that a hopeless request does not first wait behind others.
      checkedWaitMs();
      return queue.add(async () => {
        for (let wait = checkedWaitMs(); wait > 0; wait = checkedWaitMs()) await sleep(wait, undefined, { signal });
        if (starts.push(Date.now()) > requests) starts.shift();
        return request();
      }) as Promise<Value>;
    },
    pause(ms: number): void {
      pausedUntil = Math.max(pausedUntil, Date.now() + ms);
    },
  };
}

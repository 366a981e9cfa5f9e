// The bot, with a timer that notices how long its event loop stands still.
import { existsSync, readFileSync } from "node:fs";
import { startBot } from "../../dist/src/index.js";
import { serve } from "../harness.mjs";

const TICK_MS = 5;
const SCHEDULED = "/proc/thread-self/schedstat";

/** Linux says how long this thread has run, which other programs do not add to. Elsewhere, the clock stands in. */
const ranMs = existsSync(SCHEDULED)
  ? () => Number.parseInt(readFileSync(SCHEDULED, "latin1"), 10) / 1e6
  : () => performance.now();

let watch;
const { stop } = await startBot();
serve({
  stop,
  begin() {
    const last = { at: performance.now(), ran: ranMs() };
    watch = { began: last.at, cpu: process.cpuUsage(), pause: 0, busy: 0 };
    watch.timer = setInterval(() => {
      const now = { at: performance.now(), ran: ranMs() };
      watch.pause = Math.max(watch.pause, now.at - last.at - TICK_MS);
      watch.busy = Math.max(watch.busy, now.ran - last.ran);
      Object.assign(last, now);
    }, TICK_MS);
  },
  end() {
    clearInterval(watch.timer);
    const { user, system } = process.cpuUsage(watch.cpu);
    return {
      ms: Math.round(performance.now() - watch.began),
      "CPU ms": Math.round((user + system) / 1000),
      "pause ms": Math.round(watch.pause),
      "pause, CPU ms": Math.round(watch.busy),
      "peak MiB": Math.round(process.resourceUsage().maxRSS / 1024),
    };
  },
});

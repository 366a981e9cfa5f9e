import { workerData as botPid } from "node:worker_threads";

const MAX_RESIDENT_BYTES = 512 * 2 ** 20;

// A thread of its own, because a busy job cannot notice that the bot has died, and the heap cap leaves out buffers.
setInterval(() => {
  if (process.ppid !== botPid || process.memoryUsage.rss() > MAX_RESIDENT_BYTES) process.kill(process.pid, "SIGKILL");
}, 200);

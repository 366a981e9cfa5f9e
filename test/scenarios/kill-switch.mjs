// Preloaded into the built bot, so that the product needs no test hook. A message that says "kill after 7" makes the
// process die once, as soon as its thread's seventh write is on disk. "kill after 0" dies before the first.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { SqlJournal } from "../../dist/src/store/journal.js";

const threads = new Map();

function dieAt(thread) {
  const { writes, limit } = threads.get(thread);
  if (writes !== limit || existsSync(`killed-${thread}`)) return;
  writeFileSync(`killed-${thread}`, "");
  process.kill(process.pid, "SIGKILL");
}

for (const method of ["append", "commit"]) {
  const write = SqlJournal.prototype[method];
  SqlJournal.prototype[method] = async function (thread, events, condition) {
    const limit = /kill after (\d+)/.exec(events.find(({ type }) => type === "message")?.text ?? "")?.[1];
    if (limit && !threads.has(thread)) {
      threads.set(thread, { writes: 0, limit: Number(limit) });
      dieAt(thread);
    }
    const written = await write.call(this, thread, events, condition);
    if (written && threads.has(thread)) {
      appendFileSync(`writes-${thread}`, `${events.map(({ type }) => type).join("+")}\n`);
      threads.get(thread).writes++;
      dieAt(thread);
    }
    return written;
  };
}

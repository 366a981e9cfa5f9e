// Preloaded into the built bot, so that the product needs no test hook. A message that says "kill after 7" makes the
// process die once, as soon as its thread's seventh write is on disk. "kill after 0" dies before the first.
// "stop after 7" journals a stop at that point instead, as if its author had asked for one.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { SqlJournal } from "../../dist/src/store/journal.js";

const threads = new Map();

function dieAt(thread) {
  const { action, writes, limit } = threads.get(thread);
  if (action !== "kill" || writes !== limit || existsSync(`killed-${thread}`)) return;
  writeFileSync(`killed-${thread}`, "");
  process.kill(process.pid, "SIGKILL");
}

async function stopAt(journal, thread) {
  const { action, writes, limit, by } = threads.get(thread);
  if (action === "stop" && writes === limit) await journal.append(thread, [{ type: "stop", by }]);
}

for (const method of ["append", "commit"]) {
  const write = SqlJournal.prototype[method];
  SqlJournal.prototype[method] = async function (thread, events, ...rest) {
    const message = events.find(({ type }) => type === "message");
    const [, action, limit] = /(kill|stop) after (\d+)/.exec(message?.text ?? "") ?? [];
    if (action && !threads.has(thread)) {
      threads.set(thread, { action, writes: 0, limit: Number(limit), by: message.author });
      dieAt(thread);
    }
    const written = await write.call(this, thread, events, ...rest);
    if (written && threads.has(thread)) {
      appendFileSync(`writes-${thread}`, `${events.map(({ type }) => type).join("+")}\n`);
      threads.get(thread).writes++;
      dieAt(thread);
      await stopAt(this, thread);
    }
    return written;
  };
}

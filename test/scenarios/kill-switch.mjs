// Preloaded into the built bot, so that the product needs no test hook. A message that says "kill after 7" makes the
// process that stores its thread's seventh write die, as soon as that is on disk. "kill after 0" dies before the first.
// "stop after 7" journals a stop at that point instead, as if its author had asked for one.
// The orders and the counts are files, so that a gateway and a worker share them.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { SqlJournal } from "../../dist/src/store/journal.js";

async function strike(journal, thread) {
  const { action, limit, by } = JSON.parse(readFileSync(`order-${thread}`, "utf8"));
  const writes = readFileSync(`writes-${thread}`, "utf8").split("\n").length - 1;
  if (writes < limit) return;
  try {
    writeFileSync(`struck-${thread}`, "", { flag: "wx" });
  } catch {
    return;
  }
  if (action === "kill") process.kill(process.pid, "SIGKILL");
  else await journal.append(thread, [{ type: "stop", by }]);
}

for (const method of ["append", "commit"]) {
  const write = SqlJournal.prototype[method];
  SqlJournal.prototype[method] = async function (thread, events, ...rest) {
    const message = events.find(({ type }) => type === "message");
    const [order, action, limit] = /(kill|stop) after (\d+)/.exec(message?.text ?? "") ?? [];
    if (order) message.text = message.text.replace(order, "").trim();
    if (action && !existsSync(`order-${thread}`)) {
      writeFileSync(`writes-${thread}`, "");
      writeFileSync(`order-${thread}`, JSON.stringify({ action, limit: Number(limit), by: message.author }));
      await strike(this, thread);
    }
    const written = await write.call(this, thread, events, ...rest);
    if (written && existsSync(`order-${thread}`)) {
      appendFileSync(`writes-${thread}`, `${events.map(({ type }) => type).join("+")}\n`);
      await strike(this, thread);
    }
    return written;
  };
}

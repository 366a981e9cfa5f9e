// Times a search of 100,000 passages on SQLite, or on the empty PostgreSQL in DATABASE_URL. Build first, then: node bench/library.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createLibrary } from "../dist/src/library/index.js";
import { scopesOf } from "../dist/src/memory/privacy.js";
import { createLog } from "../dist/src/runtime/log.js";
import { parseSettings } from "../dist/src/settings/index.js";
import { openStore } from "../dist/src/store/index.js";
import { pick, word } from "./words.mjs";

const [ITEMS, PASSAGES, WORDS, QUERIES] = [2000, 50, 120, 200];

const folder = mkdtempSync(join(tmpdir(), "threadwright-bench-"));
const settings = parseSettings({ DATA_DIR: folder, DATABASE_URL: process.env.DATABASE_URL });
const store = await openStore(settings);
const place = { platform: "terminal", server: "local", channel: "local", visibility: "public" };
await store.journal.append("t", [{ type: "notice", text: "" }]);
await store.journal.settle("library", "t", 1);

const samples = [];
for (let at = 0; at < ITEMS; at++) {
  const passages = Array.from({ length: PASSAGES }, () => Array.from({ length: WORDS }, word).join(" "));
  const item = { id: `item${at}`, kind: "file", title: `file${at}`, place, at, by: "A", confidential: true };
  await store.shelves.put(item, { thread: "t", seq: 1, scope: scopesOf(place)[0], version: "1" }, passages);
  if (at % (ITEMS / QUERIES) === 0) samples.push({ id: item.id, words: pick(passages).split(" ") });
}
await store.sql(settings.DATABASE_URL ? "VACUUM ANALYZE passages" : "PRAGMA wal_checkpoint(TRUNCATE)");

const library = createLibrary({
  store,
  privacy: () => async () => true,
  recheck: async () => [],
  settings,
  log: createLog("silent"),
});
const rows = {};
for (const count of [1, 3, 6]) {
  const times = [];
  let found = 0;
  for (const { id, words } of samples) {
    const query = Array.from({ length: count }, () => pick(words)).join(" ");
    const start = performance.now();
    const results = await library.search({ place, asker: "a" }, query);
    times.push(performance.now() - start);
    found += Number(results.slice(0, 5).some(({ item }) => item.id === id));
  }
  times.sort((one, other) => one - other);
  const ms = (share) => Number(times[Math.floor(share * times.length)].toFixed(1));
  rows[`${count} of a passage's words`] = {
    "median ms": ms(0.5),
    "p95 ms": ms(0.95),
    "% with its file in the top 5": Math.round((found / QUERIES) * 100),
  };
}

console.log(
  `${ITEMS * PASSAGES} passages of ${WORDS} words; Node ${process.version}; ${cpus().length} x ${cpus()[0]?.model}`,
);
console.table(rows);
await library.close();
await store.close();
rmSync(folder, { recursive: true });

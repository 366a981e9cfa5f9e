// Times memory search over 50,000 notes on SQLite. Build first, then: node bench/memory.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { openSqlite } from "../dist/src/store/sqlite/index.js";
import { pick, random, word } from "./words.mjs";

const [NOTES, WORDS, DIMENSIONS, QUERIES] = [50_000, 40, 768, 200];

const noise = () => Float32Array.from({ length: DIMENSIONS }, () => random() - 0.5);
function unit(vector) {
  const length = Math.hypot(...vector);
  return { model: "bench", vector: vector.map((number) => number / length) };
}

const folder = mkdtempSync(join(tmpdir(), "threadwright-bench-"));
const { notes, sql, close } = await openSqlite(folder);
const samples = [];
await sql("BEGIN");
for (let at = 0; at < NOTES; at++) {
  const value = Array.from({ length: WORDS }, word).join(" ");
  const note = { scope: "public", key: `note${at}`, value, author: { id: "a", name: "A" }, thread: "t", at };
  const embedding = unit(noise());
  await notes.put(note);
  await notes.embed(note, embedding);
  if (at % (NOTES / QUERIES) === 0) samples.push({ ...note, ...embedding });
}
await sql("COMMIT");
await sql("PRAGMA wal_checkpoint(TRUNCATE)");

const rows = {};
async function measure(name, queryOf, search) {
  const times = [];
  let [found, cpuMs] = [0, 0];
  for (const sample of samples) {
    const query = queryOf(sample);
    const [start, cpuStart] = [performance.now(), process.cpuUsage()];
    const results = await search(query);
    times.push(performance.now() - start);
    const { user, system } = process.cpuUsage(cpuStart);
    cpuMs += (user + system) / 1000;
    found += Number(results.some((result) => (result.note ?? result).key === sample.key));
  }
  times.sort((one, other) => one - other);
  const ms = (share) => Number(times[Math.floor(share * times.length)].toFixed(1));
  rows[name] = {
    "median ms": ms(0.5),
    "p95 ms": ms(0.95),
    "mean CPU ms": Number((cpuMs / QUERIES).toFixed(1)),
    "% with its note in the top 5": Math.round((found / QUERIES) * 100),
  };
}

const wordsFrom = (count) => (sample) => Array.from({ length: count }, () => pick(sample.value.split(" "))).join(" ");
for (const count of [1, 3, 6])
  await measure(`${count} of a note's words`, wordsFrom(count), (text) => notes.search(["public"], text, 5));
await measure("3 words, from a server with no notes", wordsFrom(3), (text) => notes.search(["other"], text, 5));
for (const cosine of [0.8, 0.5]) {
  const away = Math.sqrt(1 - cosine ** 2);
  const near = ({ vector }) => unit(unit(noise()).vector.map((number, at) => number * away + vector[at] * cosine));
  await measure(`an embedding at cosine ${cosine}`, near, (embedding) => notes.nearest(["public"], embedding, 5));
}

console.log(`${NOTES} notes of ${WORDS} words; Node ${process.version}; ${cpus().length} x ${cpus()[0]?.model}`);
console.table(rows);
await close();
rmSync(folder, { recursive: true });

// Threads that have gathered much, each at a tenth of that too.
import { createMemory } from "../../dist/src/memory/index.js";
import { parseSettings } from "../../dist/src/settings/index.js";
import { openSqlite } from "../../dist/src/store/sqlite/index.js";
import { sentence } from "../growth/inputs.mjs";
import { check, startWorld } from "../growth/world.mjs";
import { cleanUp, interleaved, scratch, withRatios } from "../harness.mjs";
import { word } from "../words.mjs";

const FINDINGS_A_REPLY = 5;
const UNLIMITED = { RESEARCH_CYCLES: "1000", RESEARCH_TOOL_CALLS: "5000", MAX_STEPS: "1000" };

/** A research run records each sentence of an attached file as a finding. */
async function recordFindings({ chat, model, sees }, quotes, count) {
  const left = quotes.slice(0, count);
  const record = (quote) => ["record_finding", { claim: quote, source: "facts.txt", quote }];
  let stopped = false;
  model.script = ({ body }) => {
    if (stopped || !body.tools) return { text: stopped ? "That is all. It had much [1][2]." : "Noted." };
    stopped = left.length === 0;
    return { calls: stopped ? [["stop", {}]] : left.splice(0, FINDINGS_A_REPLY).map(record) };
  };
  const files = [{ name: "facts.txt", bytes: Buffer.from(quotes.join("\n")) }];
  const { thread } = chat.mention("ana", "/research the depots", { files });
  await sees(thread, "That is all.");
  const recorded = model.turns.some(({ all }) => all.includes(`finding #${count}.`));
  check(recorded, `Fewer than ${count} findings were recorded.`);
}

export async function findings() {
  const [rows, quotes] = [{}, Array.from({ length: 1000 }, sentence)];
  for (const count of [100, 1000]) {
    const world = await startWorld({ RESEARCH_STYLE: "free", ...UNLIMITED });
    // Loading and compiling the code would otherwise count against the smaller run, and flatter the ratio.
    await recordFindings(world, quotes, 100);
    rows[`${count} findings`] = await world.measure(() => recordFindings(world, quotes, count));
    await cleanUp();
  }
  return withRatios(rows, "CPU ms");
}

/** Each note of 40 words is stored and compared with the others, as `memory_write` does it. */
export async function notes() {
  const place = { platform: "discord", server: "1", channel: "2", thread: "3", visibility: "public" };
  async function write(count) {
    const store = await openSqlite(scratch());
    const memory = createMemory({ notes: store.notes, privacy: () => async () => true, settings: parseSettings({}) });
    const values = Array.from({ length: count }, () => Array.from({ length: 40 }, word).join(" "));
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    for (const [at, value] of values.entries()) await memory.write(place, { id: "a", name: "A" }, `note${at}`, value);
    const [ms, { user, system }] = [performance.now() - began, process.cpuUsage(cpu)];
    await store.close();
    return { ms, "CPU ms": (user + system) / 1000 };
  }
  await write(100);
  return withRatios(await interleaved({ "100 notes": 100, "1000 notes": 1000 }, write), "ms", "CPU ms");
}

export async function chatter() {
  const rows = {};
  for (const count of [200, 2000]) {
    const { ask, chat, model, measure, journalled } = await startWorld();
    const { thread } = await ask();
    for (let said = 0; said < count; said++) chat.say("ben", `${sentence()} ${sentence()}`, { thread });
    await journalled(thread);
    const before = model.turns.length;
    const cost = await measure(() => ask({ thread }));
    rows[`${count} messages`] = { "model calls before the answer's": model.turns.length - before - 1, ...cost };
    await cleanUp();
  }
  return rows;
}

export async function mentions() {
  const rows = {};
  for (const count of [5, 50, 500]) {
    const { ask, chat, model, sees, journalled } = await startWorld();
    const { thread } = await ask();
    let answer;
    const held = new Promise((resolve) => {
      answer = () => resolve({ text: "All answered." });
    });
    model.script = () => held;
    for (let sent = 0; sent < count; sent++) chat.mention("ana", `question ${sent}`, { thread });
    await journalled(thread);
    answer();
    await sees(thread, "All answered.");
    const refusals = chat.replies(thread).flatMap(({ text }) => text.match(/already waiting/g) ?? []);
    rows[`${count} mentions`] = { refusals: refusals.length };
    await cleanUp();
  }
  return rows;
}

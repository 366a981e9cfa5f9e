// The whole bot: how soon it is there, what it holds, and how it answers under load.
import { setTimeout as sleep } from "node:timers/promises";
import { openSqlite } from "../../dist/src/store/sqlite/index.js";
import { eventually } from "../dist/loopback.js";
import { startModel } from "../dist/model.js";
import { afterRow, interleaved, launch, quantile, ROUNDS, rounded, scratch, withRatios } from "../harness.mjs";
import { settingsFor } from "../loops/ours.mjs";
import { task } from "../loops/task.mjs";
import { connect, PROGRAM, startPlatforms } from "../platforms.mjs";
import { startLoop, warmed } from "./loops.mjs";

const IDLE_MS = 2000;
const DAY_MS = 86_400_000;

async function startUp([script, env]) {
  const bot = await connect(script, { ...(await startPlatforms()).env, ...env });
  await sleep(IDLE_MS);
  const row = { "ms to connected": bot.ms, "idle MiB": bot.mebibytes() };
  await bot.stop();
  return row;
}

async function localModel() {
  const model = await startModel();
  afterRow(model.close);
  return model.env.ollama;
}

export async function start() {
  const contenders = {
    "only the SDKs": ["sdks.mjs"],
    ours: [PROGRAM, { ...(await localModel()), DATA_DIR: scratch() }],
  };
  return withRatios(await interleaved(contenders, startUp), "ms to connected");
}

/** 200 threads each take a step about every two seconds, while 200 more mentions arrive, ten a second. */
export async function mention() {
  const [threads, delay, mentions] = [200, 2000, 200];
  const table = {};
  for (const name of ["discord", "slack"]) {
    const [model, { [name]: chat }] = [launch("model.mjs"), await startPlatforms()];
    const bot = await connect("bot.mjs", { ...chat.env, ...settingsFor(await model.call("url"), scratch()) });
    for (let thread = 0; thread < threads; thread++) chat.mention("ana", task({ steps: 900, delay }).text);
    const calls = () => model.call("requests");
    await eventually(
      "every thread to be busy",
      async () => (await calls()).filter((made) => made > 2).length === threads,
      120_000,
    );

    const total = async () => (await calls()).reduce((sum, made) => sum + made);
    const [began, before] = [performance.now(), await total()];
    const waits = [];
    for (let count = 0; count < mentions; count++) {
      waits.push(untilSeen(chat));
      await sleep(100);
    }
    const rate = (((await total()) - before) * 1000) / (performance.now() - began);
    const times = await Promise.all(waits);
    const ms = (share) => rounded(quantile(times, share));
    table[name] = {
      "median ms": ms(0.5),
      "p99 ms": ms(0.99),
      "steps a second": rounded(rate),
      MiB: rounded(bot.mebibytes()),
    };
    await bot.stop("SIGKILL");
  }
  return table;
}

async function untilSeen(chat) {
  const [began, message] = [performance.now(), chat.mention("ben", task({ steps: 0 }).text)];
  while (!chat.reactionsOn(message).includes("seen")) {
    if (performance.now() - began > 60_000) return Number.POSITIVE_INFINITY;
    await sleep(2);
  }
  return performance.now() - began;
}

/** Copies one real conversation of two steps, as Discord threads that ended evenly over the past year. */
async function fill(model, folder, threads) {
  const loop = await startLoop(model, "ours", folder);
  await loop.run({ steps: 2 });
  await loop.close();
  const { sql, close } = await openSqlite(folder);
  const copies = `WITH RECURSIVE copies (n, copy) AS (
    SELECT 1, 'discord-1-1' UNION ALL SELECT n + 1, 'discord-' || (n % 1000) || '-' || (n + 1) FROM copies WHERE n < ${threads})`;
  await sql(`${copies} INSERT INTO journal SELECT copy, seq, at - n * ${Math.floor((365 * DAY_MS) / threads)},
    by_driver, type, id, iif(person IS NULL, NULL, n % 5000), iif(channel IS NULL, NULL, n % 1000), tokens, cost, event
    FROM copies, journal`);
  await sql(`${copies} INSERT INTO keyv SELECT copy || ':delivery', value FROM copies, keyv`);
  await sql("UPDATE threads SET work = NULL, delivery = NULL, library = NULL");
  await close();
  return folder;
}

export async function stored() {
  const [model, env] = [launch("model.mjs"), await localModel()];
  const folders = { empty: scratch(), "100,000 threads": await fill(model, scratch(), 100_000) };
  const table = await interleaved(folders, (DATA_DIR) => startUp([PROGRAM, { ...env, DATA_DIR }]));
  const loops = {};
  for (const [name, folder] of Object.entries(folders))
    loops[name] = await warmed(await startLoop(model, "ours", folder));
  const steps = await interleaved(
    loops,
    async (loop) => ({ "ms a step": (await loop.run({ steps: 50 })).stepMs }),
    3 * ROUNDS,
  );
  for (const name of Object.keys(table)) Object.assign(table[name], steps[name]);
  return withRatios(table, "ms to connected", "idle MiB", "ms a step");
}

// npm run build && npx vitest run --config bench/cluster.config.ts
// Slack's stand-in has no rate limit, so these figures are the cluster's and not a platform's.
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, it } from "vitest";
import { startPostgres } from "../test/postgres.ts";
import { type Cluster, createCluster } from "../test/scenarios/cluster.ts";
import { never } from "../test/scenarios/script.ts";
import { eventually } from "../test/stand-ins/loopback.ts";

const THREADS = Number(process.env.CLUSTER_THREADS ?? 500);
const CALLS = 5;
const SETTINGS = { STEPS: "off", RUNS_PER_USER_PER_HOUR: "1000000", MODEL_CONCURRENCY: "1000" };
const server = await startPostgres();
afterAll(server.close);

const until = (probe: () => unknown) => eventually("the threads", () => sleep(250).then(probe), 500_000);
const print = (line: string) => process.stdout.write(`${line}; load ${loadavg()[0]?.toFixed(1)}\n`);
function askAll({ chat }: Cluster) {
  for (let number = 0; number < THREADS; number++) chat.mention("ana", `question ${number}`);
}

it.for([1, 2, 3])("measures the rate of %i workers on a model that takes 200 ms", async (workers) => {
  const cluster = await createCluster(server, "slack", workers, SETTINGS);
  cluster.model.script = ({ results: { length } }) =>
    sleep(200, length < CALLS - 1 ? { calls: [["think", { thought: `Step ${length}` }]] } : { text: "Done." });
  const began = Date.now();
  askAll(cluster);
  const ends = () => cluster.sql("SELECT at FROM journal WHERE type = 'finished' ORDER BY at DESC");
  await until(async () => (await ends()).length === THREADS);
  const seconds = ((await ends())[0].at - began) / 1000;
  expect(await cluster.sql("SELECT 1 FROM journal WHERE type = 'reply'")).toHaveLength(THREADS * CALLS);
  print(`${workers} workers, ${THREADS} threads: ${((THREADS * CALLS) / seconds).toFixed(0)} model calls a second`);
});

it("measures what re-waking busy threads costs", async () => {
  const cluster = await createCluster(server, "slack", 3, SETTINGS);
  cluster.model.script = ({ latest }) => (latest.endsWith("probe") ? { text: "Done." } : never());
  askAll(cluster);
  await until(() => cluster.model.turns.length >= THREADS);
  const wakes = async () => Number((await cluster.sql("SELECT max(id) FROM bullmq.event"))[0].max);
  const before = await wakes();
  await sleep(10_000);
  const [rate, began] = [((await wakes()) - before) / 10, Date.now()];
  await cluster.sees(cluster.chat.mention("ana", "probe").thread, "Done.");
  print(`${THREADS} busy threads: ${rate} wakes a second, and a new question takes ${Date.now() - began} ms`);
});

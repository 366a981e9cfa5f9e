// npm run build && npx vitest run --config bench/cluster.config.ts
// Slack's stand-in has no rate limit, so these figures are the cluster's and not a platform's.
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { afterAll, expect, it } from "vitest";
import { startPostgres } from "../test/postgres.ts";
import { type Cluster, createCluster } from "../test/scenarios/cluster.ts";
import { never } from "../test/scenarios/script.ts";
import { eventually } from "../test/stand-ins/loopback.ts";

const THREADS = Number(process.env.CLUSTER_THREADS ?? 500);
const [QUESTIONS_A_WORKER, CALLS, CALL_MS, SLOTS] = [80, 5, 1000, 8];
const SETTINGS = { STEPS: "off", RUNS_PER_USER_PER_HOUR: "1000000", MODEL_CONCURRENCY: "1000" };
const server = await startPostgres();
afterAll(server.close);

const until = (probe: () => unknown) => eventually("the threads", () => sleep(250).then(probe), 500_000);
const print = (line: string) => process.stdout.write(`${line}; load ${loadavg()[0]?.toFixed(1)}\n`);
function ask({ chat }: Cluster, questions: number) {
  for (let number = 0; number < questions; number++) chat.mention("ana", `question ${number}`);
}

/** Gives the model calls a second, from the first question to the last answer's end. The model has `SLOTS` for each worker. */
async function rateOf(workers: number, scope: "worker" | "cluster") {
  const limit = scope === "worker" ? SLOTS : SLOTS * workers;
  const env = { ...SETTINGS, MODEL_CONCURRENCY: String(limit), MODEL_CONCURRENCY_SCOPE: scope };
  const cluster = await createCluster(server, "slack", workers, env);
  const servers = new Map<unknown, PQueue>();
  cluster.model.script = (turn) => {
    const owner = scope === "worker" ? cluster.workerOf(turn) : cluster;
    const slots = servers.get(owner) ?? new PQueue({ concurrency: limit });
    servers.set(owner, slots);
    const { length } = turn.results;
    const reply = length < CALLS - 1 ? { calls: [["think", { thought: `Step ${length}` }]] } : { text: "Done." };
    return slots.add(() => sleep(CALL_MS, reply));
  };
  const [questions, began] = [QUESTIONS_A_WORKER * workers, Date.now()];
  ask(cluster, questions);
  const ends = () => cluster.sql("SELECT at FROM journal WHERE type = 'finished' ORDER BY at DESC");
  await until(async () => (await ends()).length === questions);
  const rate = (questions * CALLS * 1000) / ((await ends())[0].at - began);
  expect(cluster.model.turns).toHaveLength(questions * CALLS);
  const shares = cluster.workers.map(
    (one) => cluster.model.turns.filter((turn) => cluster.workerOf(turn) === one).length,
  );
  print(
    `${workers} workers, ${limit} slots for each ${scope}: ${rate.toFixed(1)} calls a second, shared ${shares.join(":")}`,
  );
  return rate;
}

it.for([
  [1, "worker"],
  [4, "worker"],
  [4, "cluster"],
] as const)("measures %i workers with slots for each %s", ([workers, scope]) => rateOf(workers, scope));

it("measures what re-waking busy threads costs", async () => {
  const cluster = await createCluster(server, "slack", 3, SETTINGS);
  cluster.model.script = ({ latest }) => (latest.endsWith("probe") ? { text: "Done." } : never());
  ask(cluster, THREADS);
  await until(() => cluster.model.turns.length >= THREADS);
  const wakes = async () => Number((await cluster.sql("SELECT max(id) FROM bullmq.event"))[0].max);
  const before = await wakes();
  await sleep(10_000);
  const [rate, began] = [((await wakes()) - before) / 10, Date.now()];
  await cluster.sees(cluster.chat.mention("ana", "probe").thread, "Done.");
  print(`${THREADS} busy threads: ${rate} wakes a second, and a new question takes ${Date.now() - began} ms`);
});

// A gateway and its workers, each a real process, on a new database.
import pg from "pg";
import { onTestFinished } from "vitest";
import type { Postgres } from "../postgres.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Turn } from "../stand-ins/model.ts";
import { createWorld, type PlatformName } from "./world.ts";

export async function createCluster(server: Postgres, platform: PlatformName, size: number, env = {}) {
  const DATABASE_URL = await server.createDatabase();
  const world = await createWorld(platform, { provider: "custom", env: { DATABASE_URL, ...env } });
  const pool = new pg.Pool({ connectionString: DATABASE_URL, max: 1 }).on("error", () => {});
  onTestFinished(() => pool.end());
  const workers: ReturnType<typeof world.launch>[] = [];

  async function ready(running: ReturnType<typeof world.launch>) {
    await eventually("a process to be ready", () => {
      if (running.child.exitCode !== null) throw new Error(`it exited:\n${running.stderr}`);
      return running.stderr.includes('"ready"');
    });
    return running;
  }
  const addGateway = () => ready(world.launch(["start", "--role", "gateway"]));
  function addWorker() {
    // Each has a temperature of its own, which tells the model's stand-in who is asking.
    const worker = world.launch(["start", "--role", "worker"], { MODEL_TEMPERATURE: String(workers.length / 100) });
    workers.push(worker);
    return ready(worker);
  }
  const [gateway] = await Promise.all([addGateway(), ...Array.from({ length: size }, addWorker)]);

  return {
    ...world,
    gateway,
    workers,
    addGateway,
    addWorker,
    workerOf: ({ body }: Turn) => workers[Math.round(body.temperature * 100)] as (typeof workers)[number],
    sql: async (statement: string, ...values: unknown[]) => (await pool.query(statement, values)).rows,
  };
}

export type Cluster = Awaited<ReturnType<typeof createCluster>>;

// The bot's processes, for tests that kill them: one on SQLite, or with TEST_STORE=postgres a gateway and its workers.
import pg from "pg";
import { expect, onTestFinished } from "vitest";
import { startPostgres } from "../postgres.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { World } from "./world.ts";

const ON_POSTGRES = process.env.TEST_STORE === "postgres";

/** The queue's next look, which a worker takes when it starts, then finds the leases already expired. */
const EXPIRE_LEASES = `UPDATE bullmq.job SET stalled_marked = true, locked_until_ms = 0 WHERE state = 'active';
  DELETE FROM bullmq.meta WHERE field = 'stalled-check'`;

export async function deploy(launch: World["launch"], workers: number) {
  const server = ON_POSTGRES ? await startPostgres() : undefined;
  if (server) onTestFinished(server.close);
  const DATABASE_URL = await server?.createDatabase();
  const roles = server ? ["gateway", ...Array(workers).fill("worker")] : ["all"];
  const start = (role: string) => launch(["start", "--role", role], DATABASE_URL ? { DATABASE_URL } : {});
  /** The first holds the platforms' connections, and the last drives threads. */
  const processes = roles.map(start);
  const log = () => processes.map(({ stderr }) => stderr).join("");
  const isReady = () => processes.every(({ child, stderr }) => !child.signalCode && stderr.includes('"ready"'));

  return {
    processes,
    log,
    isReady,
    ready: () =>
      eventually(
        "every process to be ready",
        () => {
          if (processes.some(({ child }) => child.exitCode !== null)) throw new Error(`one exited:\n${log()}`);
          return isReady();
        },
        120_000,
      ),
    async kill(at: number) {
      processes.at(at)?.child.kill("SIGKILL");
      await processes.at(at)?.exited;
    },
    /** Spares the wait for a dead worker's threads to move on. No worker may be alive. */
    async expireLeases() {
      const client = new pg.Client(DATABASE_URL);
      await client.connect();
      await client.query(EXPIRE_LEASES).finally(() => client.end());
    },
    replaceDead() {
      for (const [at, role] of roles.entries()) if (processes[at].child.signalCode) processes[at] = start(role);
    },
    async stop() {
      for (const { child, exited } of processes.toReversed()) {
        child.kill("SIGTERM");
        expect(await exited, log()).toBe(0);
      }
    },
  };
}

import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeEach, describe, expect, it } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import { needsPostgres, type Postgres, startPostgres } from "../postgres.ts";
import type { Reply } from "../stand-ins/chat.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Turn } from "../stand-ins/model.ts";
import { type Cluster, createCluster } from "./cluster.ts";
import { asked, gate, never, play, reportResult, shell, turnsWith } from "./script.ts";
import { PLATFORMS } from "./world.ts";

const HOUR_MS = 3_600_000;
const end = ({ child, exited }: Cluster["gateway"], signal: NodeJS.Signals = "SIGKILL") => child.kill(signal) && exited;
const count = async ({ sql }: Cluster, rows: string) => Number((await sql(`SELECT count(*) FROM ${rows}`))[0].count);

describe("a cluster", () => {
  let server: Postgres;
  needsPostgres();
  needsBubblewrap();
  beforeEach(async () => {
    server ??= await startPostgres();
  });
  afterAll(() => server?.close());

  it.each(PLATFORMS)("carries approvals, stop, clear, drafts, files, budgets and rate limits on %s", async (name) => {
    const cluster = await createCluster(server, name, 2, { CHANNEL_DAILY_TOKENS: "20000" });
    const { chat, model, sees } = cluster;
    const streaming = gate();
    async function* chunks() {
      yield "The first half";
      await streaming.opened;
      yield " and the second.";
    }
    play(model, {
      command: [shell("echo ran >> approved"), reportResult],
      stopped: [never],
      cleared: [never],
      streamed: [() => ({ chunks: chunks() })],
      costly: ["word ".repeat(17_000)],
    });
    const ask = (text: string, where = {}) => chat.mention("ana", text, where).thread;
    const [command, stopped, cleared, streamed] = [ask("command"), ask("stopped"), ask("cleared"), ask("streamed")];
    const attached = ask("read it", { files: [{ name: "tides.txt", bytes: Buffer.from("High water at six.") }] });

    chat.react("ana", (await cluster.approval(command)) as Reply, "yes");
    await sees(command, "Result: Exit code 0");
    expect(cluster.workspaceFile("approved")).toBe("ran\n");

    const calls = await Promise.all([asked(model, "stopped"), asked(model, "cleared")]);
    ask("stop", { thread: stopped });
    ask("clear", { thread: cleared });
    await eventually("both calls to be cancelled", () => calls.every(({ cancelled }) => cancelled));
    await sees(stopped, "Stopped by Ana");
    ask("afresh", { thread: cleared });
    expect((await asked(model, "afresh")).all).not.toContain("cleared");

    await sees(streamed, "The first half");
    streaming.open();
    await sees(streamed, "and the second.");

    await Promise.all([sees(attached, "Heard"), sees(cleared, "Heard")]);
    expect((await asked(model, "read it")).all).toContain("High water at six.");
    expect(cluster.workspaceFile("tides.txt")).toBe("High water at six.");

    chat.inject({ on: "post", kind: "429", times: 3, ms: 1000 });
    const limited = [1, 2, 3].map((number) => ask(`limited ${number}`));
    await Promise.all(limited.map((thread) => sees(thread, "Heard")));
    expect(limited.map((thread) => chat.replies(thread).length)).toEqual([1, 1, 1]);

    ask("costly", { channel: "other" });
    const spender = cluster.workerOf(await asked(model, "costly"));
    await eventually("its reply", () => count(cluster, "journal WHERE tokens > 20000"));
    expect(await end(spender, "SIGTERM")).toBe(0);
    await sees(ask("one more", { channel: "other" }), "daily budget");
  });

  it("shares MODEL_CONCURRENCY in turn, and frees the slot of a worker that is killed", async () => {
    const cluster = await createCluster(server, "discord", 2, { MODEL_CONCURRENCY: "1" });
    const { chat, model, workerOf } = cluster;
    const first = gate();
    play(model, {
      first: [() => first.opened.then(() => ({ calls: [["calculate", { expression: "1+1" }]] })), "Done."],
      second: [(turn) => (turnsWith(model, "second")[0] === turn ? never() : { text: "Done." })],
    });
    const one = chat.mention("ana", "first");
    const holder = workerOf(await asked(model, "first"));
    // For a moment, so that the other worker gets the next threads.
    holder.child.kill("SIGSTOP");
    const two = chat.mention("ana", "second");
    await eventually("a place in line", () => count(cluster, "pg_locks WHERE locktype = 'advisory' AND objid = 0"));
    holder.child.kill("SIGCONT");
    const waiting = chat.mention("ana", "waiting");
    await eventually("its run", async () => (await count(cluster, "journal WHERE type = 'run'")) === 3);
    chat.mention("ana", "stop", waiting);
    await cluster.sees(waiting.thread, "Stopped by Ana");
    expect(model.turns).toHaveLength(1);

    first.open();
    const other = workerOf(await asked(model, "second"));
    await eventually("the first's tool", () => count(cluster, "journal WHERE type = 'result'"));
    expect(model.turns.map(workerOf)).toEqual([holder, other]);
    await end(other);
    await Promise.all([cluster.sees(one.thread, "Done."), cluster.sees(two.thread, "Done.")]);
  });

  it("drains a worker on SIGTERM: its command finishes, and its model call moves on", async () => {
    const cluster = await createCluster(server, "discord", 1);
    const { chat, model, sees, workerOf } = cluster;
    const leaving = cluster.workers[0] as Cluster["gateway"];
    play(model, {
      command: [shell("echo began > log; sleep 2; echo ended >> log"), reportResult],
      slow: [(turn) => (workerOf(turn) === leaving ? never() : { text: "Done." })],
    });
    const [command, slow] = [chat.mention("ana", "command").thread, chat.mention("ana", "slow").thread];
    await asked(model, "slow");
    chat.react("ana", (await cluster.approval(command)) as Reply, "yes");
    await eventually("the command", () => cluster.workspaceFile("log"));
    expect(await Promise.all([end(leaving, "SIGTERM"), cluster.addWorker()])).toContain(0);
    await Promise.all([sees(command, "Result: Exit code 0"), sees(slow, "Done.")]);
    expect(cluster.workspaceFile("log")).toBe("began\nended\n");
  });

  it("fires a schedule once, and renews an approval when the gateway restarts but not when a worker does", async () => {
    const cluster = await createCluster(server, "discord", 1);
    const { chat, sql } = cluster;
    play(cluster.model, { twice: [shell("echo 1"), shell("echo 2"), reportResult] });
    const { thread } = chat.mention("ana", "twice");
    chat.mention("ana", "/watch hourly tides");
    const timers = "threads WHERE work > extract(epoch FROM now()) * 1000";
    await eventually("both to wait", async () => (await count(cluster, timers)) === 2);
    await end(cluster.workers[0] as Cluster["gateway"], "SIGTERM");

    // An hour passes while there is no worker.
    await sql(`UPDATE journal SET at = at - ${HOUR_MS}; UPDATE threads SET work = work - ${HOUR_MS}`);
    await sql("UPDATE keyv SET value = $1 WHERE key = 'gateway-start'", `{"value":${Date.now() - 2 * HOUR_MS}}`);
    await Promise.all([cluster.addWorker(), cluster.addWorker()]);
    await cluster.sees(thread, "Expired");
    await cluster.approval(thread, "echo 2");
    await eventually("both to wait again", async () => (await count(cluster, timers)) === 2);
    expect(await count(cluster, `journal WHERE type = 'run' AND event LIKE '%"watch"%'`)).toBe(2);

    await end(cluster.gateway);
    const restart = Date.now();
    await sql("UPDATE threads SET work = 0");
    await cluster.addGateway();
    const renewed = `threads WHERE id LIKE '%${thread.id}' AND work >= ${restart + HOUR_MS / 2}`;
    await eventually("the request to be renewed", () => count(cluster, renewed));
  });

  it("refuses a second gateway, and ends one that lost its place while it was frozen", async () => {
    const { run, gateway, addGateway, sql } = await createCluster(server, "discord", 0);
    for (const refused of await Promise.all([run(["start", "--role", "gateway"]), run(["start"])]))
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Another gateway is already running") });

    gateway.child.kill("SIGSTOP");
    await sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE objid = 1 AND locktype = 'advisory'");
    await addGateway();
    expect(await end(gateway, "SIGCONT")).toBe(1);
  });

  it("does not start a command that another worker gave up on while this one was frozen", async () => {
    const cluster = await createCluster(server, "discord", 1);
    const { chat, sql } = cluster;
    const frozen = cluster.workers[0] as Cluster["gateway"];
    play(cluster.model, { command: [shell("echo ran >> late"), reportResult] });
    const { thread } = chat.mention("ana", "command");
    const request = (await cluster.approval(thread)) as Reply;
    // The command's start is stored, but the worker is frozen before it hears so.
    await sql(`SELECT pg_advisory_lock(7);
      CREATE FUNCTION held() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
      CREATE TRIGGER held AFTER INSERT ON journal FOR EACH ROW WHEN (new.type = 'started') EXECUTE FUNCTION held()`);
    chat.react("ana", request, "yes");
    await eventually("the start", () => count(cluster, "pg_locks WHERE objid = 7 AND NOT granted"));
    frozen.child.kill("SIGSTOP");
    await sql("SELECT pg_advisory_unlock(7)");

    await cluster.addWorker();
    await cluster.sees(thread, "Result: Error from shell: the bot restarted");
    frozen.child.kill("SIGCONT");
    expect(await end(frozen, "SIGTERM")).toBe(0);
    expect(cluster.workspaceFile("late")).toBe("");
  });

  const THREADS = Number(process.env.CLUSTER_THREADS ?? 40);
  const LIMIT_MS = 120_000 + THREADS * 1500;

  it(`finishes ${THREADS} threads in order through kills, a freeze and a restart of PostgreSQL`, {
    timeout: LIMIT_MS * 2,
  }, async () => {
    const cluster = await createCluster(server, "discord", 3, { RUNS_PER_USER_PER_HOUR: "1000000" });
    const { chat, model, workerOf, transcript } = cluster;
    const until = <T>(what: string, probe: () => T | Promise<T>) =>
      eventually(what, () => sleep(100).then(probe), LIMIT_MS);

    // Each thread is asked two questions, and each takes three calls. A fault strikes in the middle of a call.
    let strike: ((turn: Turn) => Promise<unknown>) | undefined;
    let frozen: Cluster["gateway"] | undefined;
    const late = new Set<string>();
    model.script = async (turn) => {
      const at = turn.messages.findLastIndex(({ text }) => /question \d+[ab]$/.test(text));
      const question = turn.messages[at]?.text.match(/\d+[ab]$/)?.[0] as string;
      const step = turn.messages.slice(at).filter(({ role }) => role === "assistant").length + 1;
      await Promise.all([strike?.(turn), sleep(200)]);
      if (workerOf(turn) === frozen) return late.add(`(${question} ${step})`) && { text: "LATE" };
      const text = `(${question} ${step})`;
      return step < 3 ? { text, calls: [["calculate", { expression: `${step} + ${at}` }]] } : { text };
    };
    const midCall = (fault: (worker: Cluster["gateway"]) => unknown) =>
      new Promise((resolve) => {
        strike = async (turn) => {
          if (workerOf(turn).child.killed) return;
          strike = undefined;
          resolve(fault(workerOf(turn)));
        };
      });

    // A quarter of the threads start with each fault, and the second questions come as the first are answered.
    const threads: Parameters<typeof transcript>[0][] = [];
    const followedUp = new Set<number>();
    function startQuarter() {
      for (let left = THREADS / 4; left > 0; left--)
        threads.push(chat.mention("ana", `question ${threads.length}a`).thread);
    }
    const answered = until("every answer", () => {
      const shown = threads.map(transcript);
      for (const [index, thread] of threads.entries()) {
        if (followedUp.has(index) || !shown[index]?.includes(`(${index}a 3)`)) continue;
        followedUp.add(index);
        chat.mention("ana", `question ${index}b`, { thread });
      }
      return threads.length >= THREADS && shown.every((text, index) => text.includes(`(${index}b 3)`));
    });

    const replace = (worker: Cluster["gateway"]) => Promise.all([end(worker), cluster.addWorker()]);
    const freeze = (worker: Cluster["gateway"]) => {
      frozen = worker;
      worker.child.kill("SIGSTOP");
    };
    for (const fault of [freeze, replace, () => server.restart(() => sleep(2000)), replace]) {
      const struck = midCall(fault);
      startQuarter();
      await struck;
    }
    const stored = (text: string) => count(cluster, `journal WHERE event LIKE '%${text}%'`);
    await until("the takeover", async () => late.size > 0 && !(await Promise.all([...late].map(stored))).includes(0));
    const thawed = frozen as Cluster["gateway"] | undefined;
    frozen = undefined;
    thawed?.child.kill("SIGCONT");
    await answered;
    await until("nothing to be due", async () => !(await count(cluster, "threads WHERE least(work, delivery) > 0")));

    const living = [cluster.gateway, ...cluster.workers.filter(({ child }) => !child.signalCode)];
    expect(living).toHaveLength(4);
    await Promise.all(living.map(async (one) => expect(await end(one, "SIGTERM"), one.stderr.slice(-3000)).toBe(0)));
    expect(await stored("LATE")).toBe(0);
    const inOrder = threads.map((_, index) =>
      ["a 1", "a 2", "a 3", "b 1", "b 2", "b 3"].map((is) => `(${index}${is})`),
    );
    expect(threads.map((thread) => transcript(thread).match(/\(\d+[ab] \d\)|LATE/g))).toEqual(inOrder);
    const stories = await cluster.sql(
      "SELECT DISTINCT string_agg(type, ' ' ORDER BY seq) AS story FROM journal WHERE by_driver = 1 GROUP BY thread",
    );
    const run = "run reply result reply result reply answer finished";
    expect(stories).toEqual([{ story: `${run} ${run}` }]);
    expect(await count(cluster, "journal WHERE type = 'message'")).toBe(2 * threads.length);
    if (process.env.CLUSTER_THREADS)
      console.log(`${model.turns.length} model calls for ${6 * threads.length} replies; ${late.size} came late.`);
  });
});

import { type ChildProcess, fork } from "node:child_process";
import { availableParallelism } from "node:os";
import PQueue from "p-queue";
import { receiver, send } from "./channel.ts";
import { builtFile, type Job, type JobReply, type JobRequest } from "./job.ts";

const CHILD = builtFile("child.ts", import.meta.url);
/** How many jobs run at once. Large inputs may take only some of the usual places, so others never wait for them. */
const PLACES = { usual: 4, large: Math.min(availableParallelism(), 3), quick: 2 };
const LARGE_BYTES = 500_000;
/** A job that takes longer than this no longer keeps another from starting. */
const TURN_MS = 1000;
const HEAP_MB = 256;
const LOAD_MS = 60_000;

export interface JobLimits {
  signal: AbortSignal;
  /** Counted from when the job's code has loaded, so a slow start is not held against it. */
  timeoutMs: number;
  /** The size of its input, if that can be large. */
  bytes?: number;
  /** It nearly always ends at once. Such jobs have children of their own, which no longer job takes. */
  quick?: boolean;
}

/** Runs jobs in killable child processes. A child holds one job at a time, so a killed job fails alone. */
export interface Isolate {
  run<Input, Output>(job: Job<Input, Output>, input: NoInfer<Input>, limits: JobLimits): Promise<Output>;
  /** Ends every child, and fails the jobs that are running or waiting. */
  close(): void;
}

export function createIsolate(idleMs = 60_000): Isolate {
  const [usual, quick] = [createPool(PLACES.usual, idleMs), createPool(PLACES.quick, idleMs)];
  const large = new PQueue({ concurrency: PLACES.large });
  const turns = new PQueue({ concurrency: availableParallelism(), timeout: TURN_MS });

  /** A child's start costs as much as ten small jobs. So when every core is busy, a job waits a little for a warm child. */
  function inTurn<Output>(run: () => Promise<Output>): Promise<Output> {
    return new Promise((resolve, reject) => turns.add(() => run().then(resolve, reject)));
  }

  return {
    run<Input, Output>(job: Job<Input, Output>, input: NoInfer<Input>, limits: JobLimits): Promise<Output> {
      const run = (): Promise<Output> => (limits.quick ? quick : usual).run(job, input, limits);
      if ((limits.bytes ?? 0) > LARGE_BYTES) return large.add(run) as Promise<Output>;
      return limits.quick ? run() : inTurn(run);
    },
    close(): void {
      usual.close();
      quick.close();
    },
  };
}

function createPool(children: number, idleMs: number): Isolate {
  const queue = new PQueue({ concurrency: children });
  const idle = new Map<ChildProcess, NodeJS.Timeout>();
  const closed = new AbortController();

  function leaveIdle(child: ChildProcess): void {
    clearTimeout(idle.get(child));
    idle.delete(child);
  }

  function end(child: ChildProcess): void {
    leaveIdle(child);
    child.kill("SIGKILL");
  }

  function start(): ChildProcess {
    const child = fork(CHILD, [String(process.pid)], {
      env: {},
      execArgv: [`--max-old-space-size=${HEAP_MB}`],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    child.on("exit", () => leaveIdle(child)).on("error", () => leaveIdle(child));
    // Only a running job's timer keeps the bot alive.
    child.unref();
    child.channel?.unref();
    return child;
  }

  async function runInChild(request: JobRequest, limits: JobLimits): Promise<unknown> {
    limits.signal.throwIfAborted();
    // The most recently used child, so that spare ones time out.
    const child = [...idle.keys()].at(-1) ?? start();
    leaveIdle(child);
    const reply = await exchange(child, request, limits).catch((error: unknown) => {
      end(child);
      throw error;
    });
    idle.set(child, setTimeout(end, idleMs, child).unref());
    if (reply.type === "failed") throw new Error(reply.message);
    return reply.output;
  }

  return {
    run<Input, Output>(job: Job<Input, Output>, input: NoInfer<Input>, limits: JobLimits): Promise<Output> {
      const signal = AbortSignal.any([limits.signal, closed.signal]);
      return queue.add(() => runInChild({ module: job.module, input }, { ...limits, signal })) as Promise<Output>;
    },
    close(): void {
      closed.abort(new Error("The bot is shutting down."));
      for (const child of idle.keys()) end(child);
    },
  };
}

type Outcome = Exclude<JobReply, { type: "loaded" }>;

/** Rejects when the child cannot be used again. */
function exchange(child: ChildProcess, request: JobRequest, { signal, timeoutMs }: JobLimits): Promise<Outcome> {
  const listening = new AbortController();
  return new Promise<Outcome>((resolve, reject) => {
    const fail = (message: string): void => reject(new Error(message));
    let timer = setTimeout(fail, LOAD_MS, "Its process did not start. The machine may be overloaded.");
    const onExit = (): void => fail("It was stopped: it ran out of memory or crashed.");
    const onMessage = receiver((reply: JobReply): void => {
      clearTimeout(timer);
      if (reply.type !== "loaded") resolve(reply);
      else timer = setTimeout(fail, timeoutMs, `It was stopped: it took more than ${timeoutMs / 1000} s.`);
    });
    child.on("message", onMessage).on("exit", onExit).on("error", reject);
    signal.addEventListener("abort", () => reject(signal.reason), { signal: listening.signal });
    listening.signal.addEventListener("abort", () => {
      clearTimeout(timer);
      child.off("message", onMessage).off("exit", onExit).off("error", reject);
    });
    // A child that cannot be written to has died, and its exit tells that.
    send(child, request).catch(() => {});
  }).finally(() => listening.abort());
}

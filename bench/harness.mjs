// What the rows share: child processes, scratch folders and interleaved rounds.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROUNDS = Number(process.env.ROUNDS ?? 5);

const closers = [];
export const afterRow = (close) => closers.push(close);
export async function cleanUp() {
  for (const close of closers.splice(0).reverse()) await close();
}

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "threadwright-bench-"));
  afterRow(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a script in an empty folder, so that it sees neither a .env nor this shell's tokens. */
export function launch(script, args = [], env = {}) {
  const cwd = scratch();
  const child = fork(fileURLToPath(new URL(script, import.meta.url)), args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, ...env },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log += text;
  });
  const stop = (signal = "SIGTERM") => child.kill(signal) && exited;
  afterRow(() => stop("SIGKILL"));
  const unlessExited = (waiting) =>
    Promise.race([waiting, exited.then(() => Promise.reject(new Error(`${script} exited:\n${log}`)))]);

  return {
    pid: child.pid,
    stop,
    async logged(text) {
      while (!log.includes(text)) await unlessExited(once(child.stderr, "data"));
    },
    /** Calls a function that the script has passed to `serve`. */
    async call(name, ...values) {
      await this.logged("serving");
      child.send([name, ...values]);
      const [{ result }] = await unlessExited(once(child, "message"));
      return result;
    },
  };
}

export function serve(functions) {
  process.on("message", async ([name, ...values]) => process.send({ result: await functions[name](...values) }));
  process.on("disconnect", () => process.exit());
  console.error("serving");
}

export const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor(share * numbers.length)];
export const rounded = (number) => Number(number.toPrecision(3));

/** Measures each in turn, round after round, so that a drifting machine treats all alike. Gives each field's median. */
export async function interleaved(contenders, measure, rounds = ROUNDS) {
  const entries = Object.entries(contenders).map(([name, contender]) => ({ name, contender, samples: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const { contender, samples } of round % 2 ? entries.toReversed() : entries)
      samples.push(await measure(contender));
  }
  const median = (samples, field) =>
    rounded(
      quantile(
        samples.map((sample) => sample[field]),
        0.5,
      ),
    );
  const medians = (samples) =>
    Object.fromEntries(Object.keys(samples[0]).map((field) => [field, median(samples, field)]));
  return Object.fromEntries(entries.map(({ name, samples }) => [name, medians(samples)]));
}

/** Adds, for each field, a column of its ratio to the first row's. */
export function withRatios(table, ...fields) {
  const rows = Object.values(table);
  for (const row of rows) for (const field of fields) row[`${field}, x`] = rounded(row[field] / rows[0][field]);
  return table;
}

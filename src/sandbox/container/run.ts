// One command in a container of its own.
import { Duplex, type Writable } from "node:stream";
import { UserError } from "../../core/errors.ts";
import type { CommandResult } from "../../core/ports/sandbox.ts";
import { exclusively } from "../folders.ts";
import { CAPS, type Confinement } from "../guarded.ts";
import type { GuardedProxy } from "../proxy.ts";
import { type Supervisor, supervise } from "../supervise.ts";
import { CHANNELS, framesOf, readFrames, type Task } from "./agent.ts";
import { ask, type Engine, newName, startContainer } from "./engine.ts";

/** How long a container has to end by itself, and how much later than the bot's clock its own runs out. */
const GRACE_SECONDS = 3;
const KILLED = 137;

export async function runInContainer(
  engine: Engine,
  command: string,
  confinement: Confinement,
): Promise<CommandResult> {
  const result = await exclusively(confinement.folder, () =>
    supervise(confinement, (supervisor) => execute(engine, command, confinement, supervisor)),
  );
  // The kernel gives no reason when it kills a process for its memory.
  if (result.exitCode === KILLED) result.limits.push(`It may have passed the limit of ${CAPS.memoryMb} MB of memory.`);
  return result;
}

async function execute(
  engine: Engine,
  command: string,
  confinement: Confinement,
  { print, halt }: Supervisor,
): Promise<number | undefined> {
  const { env, proxy, seconds } = confinement;
  const name = newName();
  const client = startContainer(engine, name, confinement);
  let complaint = "";
  const complain = (words: unknown): void => {
    complaint = `${complaint}${words}`.slice(-500);
  };
  client.on("error", complain).stderr.on("data", complain);
  const closed = new Promise((resolve) => client.on("close", resolve));
  const task: Task = { command, env, online: Boolean(proxy), seconds: seconds + GRACE_SECONDS };
  // A write fails only when the client has ended, which is reported below.
  client.stdin.on("error", () => {}).write(`${JSON.stringify(task)}\n`);

  // A container outlives its client. This fails if it has already gone, and the next start sweeps up any that is left.
  const remove = (): Promise<unknown> => ask(engine.program, ["rm", "--force", name]).catch(() => {});
  let impatience: NodeJS.Timeout | undefined;
  function stop(): void {
    proxy?.close();
    client.stdin.destroy();
    impatience = setTimeout(() => remove().then(() => client.kill("SIGKILL")), GRACE_SECONDS * 1000);
  }
  halt.addEventListener("abort", stop);
  // A connection that is waiting for its site would otherwise hold up the last frames.
  client.on("exit", () => proxy?.close());

  const toProxy = proxy && connectionsTo(proxy, client.stdin);
  let status: Buffer | undefined;
  for await (const [channel, data] of readFrames(client.stdout)) {
    if (channel === CHANNELS.status) status = data;
    else if (channel === CHANNELS.stdout) print("stdout", data);
    else if (channel === CHANNELS.stderr) print("stderr", data);
    else await toProxy?.(channel, data);
  }
  await closed;
  halt.removeEventListener("abort", stop);
  clearTimeout(impatience);
  if (client.exitCode === 0) return status?.[0];

  await remove();
  if (halt.aborted || status?.length) return status?.[0];
  const cause = complaint.trim() || `exit code ${client.exitCode}`;
  if (!status)
    throw new UserError(`${engine.program} did not start the container (${cause}). Check that it is running.`);
  print("stderr", Buffer.from(`\nThe container ended before the command did (${cause}).`));
  return undefined;
}

/** Gives the function that takes a connection's frames. It waits while the proxy is behind, so uploads do not fill memory. */
function connectionsTo(proxy: GuardedProxy, agent: Writable): (channel: number, data: Buffer) => Promise<void> {
  const connections = new Map<number, Duplex>();
  let newest = 0;
  let resume = (): void => {};

  function open(channel: number): void {
    function hangUp(): void {
      if (connections.delete(channel)) agent.write(framesOf(channel));
      resume();
    }
    const connection = new Duplex({
      read: () => resume(),
      write: (data: Buffer, _, done) => (data.length > 0 ? agent.write(framesOf(channel, data), () => done()) : done()),
    });
    // The HTTP server and a tunnel add more listeners than Node expects.
    connection.setMaxListeners(0);
    connections.set(channel, connection.on("finish", () => connection.destroy()).on("close", hangUp));
    newest = channel;
    proxy.accept(connection);
  }

  return async (channel, data) => {
    if (channel > newest) return open(channel);
    const connection = connections.get(channel);
    if (!connection || data.length === 0) return void connection?.push(null);
    await new Promise<void>((resolve) => {
      resume = resolve;
      if (connection.push(data) || connection.destroyed) resolve();
    });
  };
}

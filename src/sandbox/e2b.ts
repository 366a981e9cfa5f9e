import { setTimeout as sleep } from "node:timers/promises";
import { AuthenticationError, CommandExitError, Sandbox as Machine, NotFoundError } from "e2b";
import { LRUCache } from "lru-cache";
import { UserError } from "../core/errors.ts";
import type { Sandbox } from "../core/ports/sandbox.ts";
import type { ThreadId } from "../core/thread/place.ts";
import { httpClient, reasonOf } from "../http/index.ts";
import type { Settings } from "../settings/index.ts";
import { createMirror, type Mirror, REMOTE_FOLDER } from "./e2b-mirror.ts";
import { commandEnvironment, withDownload } from "./environment.ts";
import { type Supervisor, supervise } from "./supervise.ts";
import { createWorkspace } from "./workspace.ts";

/** E2B bills by the second, and ends a machine that has had no command for this long. */
const IDLE_MS = 5 * 60_000;
/** The machine's own clock ends a command this much later than ours, in case the bot has died. */
const GRACE_SECONDS = 3;
const RETRY_MS = 1000;

const EXPORTS = Object.entries(commandEnvironment("$PWD")).map(([name, value]) => `${name}="${value}"`);

/** `timeout` leads a process group, so killing that ends the command's background processes. */
const script = (seconds: number): string => `cd ~/${REMOTE_FOLDER} || exit; export ${EXPORTS.join(" ")}
  timeout -s KILL ${seconds + GRACE_SECONDS} bash -c -- "$COMMAND" </dev/null &
  wait $!; code=$?; kill -KILL -- -$! 2>/dev/null; exit $code`;

/** A moment's outage should cost neither a machine's packages nor a command's files. */
function patiently<T>(attempt: () => Promise<T>, retries = 2): Promise<T> {
  return attempt().catch(async (error) => {
    if (retries === 0 || error instanceof NotFoundError) throw error;
    await sleep(RETRY_MS / retries);
    return patiently(attempt, retries - 1);
  });
}

interface Session {
  machine: Machine;
  mirror: Mirror;
}

async function execute(
  machine: Machine,
  command: string,
  seconds: number,
  { print, halt }: Supervisor,
): Promise<number | undefined> {
  try {
    const { exitCode } = await machine.commands.run(script(seconds), {
      envs: { COMMAND: command },
      timeoutMs: 0,
      signal: halt,
      onStdout: (text) => print("stdout", Buffer.from(text)),
      onStderr: (text) => print("stderr", Buffer.from(text)),
    });
    return exitCode;
  } catch (error) {
    if (halt.aborted) return undefined;
    if (error instanceof CommandExitError) return error.exitCode;
    throw error;
  }
}

/** One remote machine for each thread. The host's workspace is the lasting copy, so a machine can go at any time. */
export function e2bSandbox(settings: Settings): Sandbox {
  const workspace = createWorkspace(settings);
  const sessions = new LRUCache<ThreadId, Session>({ max: 1000 });
  const connection = {
    apiKey: settings.E2B_API_KEY,
    apiUrl: settings.E2B_API_URL,
    sandboxUrl: settings.E2B_SANDBOX_URL,
    proxy: httpClient(settings).proxyFor(settings.E2B_API_URL ?? "https://api.e2b.app"),
  };

  async function sessionFor(thread: ThreadId, timeoutMs: number): Promise<Session> {
    const known = sessions.get(thread);
    if (known) {
      try {
        await patiently(() => known.machine.setTimeout(timeoutMs));
        return known;
      } catch (error) {
        if (!(error instanceof NotFoundError))
          throw new UserError(`E2B does not answer (${reasonOf(error)}). Try again later.`);
      }
    }
    const template = settings.E2B_TEMPLATE_ID ?? "base";
    const machine = await Machine.create(template, { ...connection, timeoutMs }).catch((error) => {
      const setting = error instanceof AuthenticationError ? "E2B_API_KEY" : "E2B_TEMPLATE_ID and the connection";
      throw new UserError(`E2B did not start a sandbox (${reasonOf(error)}). Check ${setting}.`);
    });
    const session = { machine, mirror: createMirror(machine, workspace, thread) };
    sessions.set(thread, session);
    return session;
  }

  return {
    isolated: true,
    network: () => "open",
    async run(thread, command, { signal, download, seconds = settings.COMMAND_SECONDS }) {
      const { machine, mirror } = await sessionFor(thread, seconds * 1000 + IDLE_MS);
      let reusable = false;
      try {
        const unsent = await patiently(mirror.push);
        const quota = { megabytes: settings.WORKSPACE_MB, measure: mirror.measure, everyMs: 2000 };
        const limits = { seconds, signal, quota };
        const whole = withDownload(command, download);
        const result = await supervise(limits, (supervisor) => execute(machine, whole, seconds, supervisor));
        reusable = result.exitCode !== undefined;
        const unsaved = await patiently(mirror.pull).catch((error) => {
          reusable = false;
          return [`The command ran, but its files could not be copied back from E2B (${reasonOf(error)}).`];
        });
        return { ...result, limits: [...result.limits, ...[...unsent, ...unsaved].slice(0, 5)] };
      } finally {
        // Ending the machine is the one sure way to end all that a stopped command started.
        if (!reusable) {
          sessions.delete(thread);
          await machine.kill().catch(() => false);
        }
      }
    },
  };
}

import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { CommandResult, Sandbox } from "../core/ports/sandbox.ts";
import type { Settings } from "../settings/index.ts";
import { CAPS, type Confinement, guardedSandbox } from "./guarded.ts";
import { runProcess } from "./process.ts";
import { relayTo } from "./relay.ts";
import { type Limits, MB } from "./supervise.ts";

const PATH = "/usr/local/bin:/usr/bin:/bin";

/** Of /etc, only what programs, fonts and certificate checks need. */
const SHOWN = `alternatives ld.so.cache fonts matplotlibrc
  ssl/certs ssl/cert.pem ca-certificates pki/ca-trust pki/tls/certs pki/tls/cert.pem`.split(/\s+/);

/** Every option exists in bubblewrap 0.8, which Debian 12 ships. */
const WALLS = [
  "--unshare-all --unshare-user --disable-userns --die-with-parent --new-session --cap-drop ALL --hostname sandbox",
  `--clearenv --setenv PATH ${PATH}:/workspace/.local/bin`,
  "--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib --symlink usr/lib64 /lib64",
  ...SHOWN.map((path) => `--ro-bind-try /etc/${path} /etc/${path}`),
  `--proc /proc --dev /dev --size ${CAPS.tmpMb * MB} --tmpfs /dev/shm --remount-ro /dev --size ${CAPS.tmpMb * MB} --tmpfs /tmp`,
].flatMap((line) => line.split(" "));

// --data rather than --as, under which Node cannot start.
const LIMITS = `prlimit --data=${CAPS.memoryMb * MB} --nproc=${CAPS.processes} --fsize=${CAPS.fileMb * MB} --core=0 --`;

interface Launch extends Limits {
  bwrap: string;
  /** The arguments that put something at /workspace, and any others. */
  mounts: string[];
  prelude?: string;
}

function runConfined(command: string, { bwrap, mounts, prelude = "", ...limits }: Launch): Promise<CommandResult> {
  const shell = ["bash", "--norc", "-c", `${prelude}\nexec bash -c -- "$1" </dev/null`, "bash", command];
  const args = [...WALLS, ...mounts, "--chdir", "/workspace", "--remount-ro", "/", ...LIMITS.split(" "), ...shell];
  // --clearenv is not enough: bwrap's own environment can be read inside, in /proc/1/environ.
  return runProcess(bwrap, args, { cwd: "/", env: { PATH }, ...limits });
}

async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "threadwright-"));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function run(bwrap: string, command: string, confinement: Confinement): Promise<CommandResult> {
  const { folder, downloads, env, proxy, ...limits } = confinement;
  const mounts = [
    ...["--bind", folder, "/workspace"],
    ...(downloads ? ["--ro-bind", downloads, "/downloads"] : []),
    ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair]),
  ];
  if (!proxy) return runConfined(command, { bwrap, mounts, ...limits });
  return inScratchFolder(async (scratch) => {
    const socket = join(scratch, "proxy");
    const server = createServer({ allowHalfOpen: true }, proxy.accept).listen(socket);
    await once(server, "listening");
    const relay = relayTo(socket);
    const launch = { bwrap, mounts: [...mounts, ...relay.mounts], prelude: relay.prelude, ...limits };
    return runConfined(command, launch).finally(() => server.close());
  });
}

export function bubblewrapSandbox(settings: Settings, bwrap: string): Sandbox {
  return guardedSandbox(settings, { run: (command, confinement) => run(bwrap, command, confinement), inScratchFolder });
}

/** Runs a command behind the real walls. If that fails, says why and how to fix it. */
export async function bubblewrapProblem(bwrap: string): Promise<string | undefined> {
  if (process.platform !== "linux") return "bubblewrap needs Linux.";
  try {
    const probe = { bwrap, mounts: ["--dir", "/workspace"], seconds: 20, signal: new AbortController().signal };
    const { exitCode, stderr, limits } = await runConfined("true", probe);
    if (exitCode === 0) return undefined;
    const cause = stderr.trim() || limits.join(" ") || `exit code ${exitCode}`;
    return `bubblewrap does not work here (${cause}). It needs version 0.8 or later and user namespaces: see docs/sandbox.md.`;
  } catch (error) {
    return `bubblewrap could not be started (${messageOf(error)}). Install it: sudo apt install bubblewrap.`;
  }
}

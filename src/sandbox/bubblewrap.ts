import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../core/errors.ts";
import type { CommandResult, Sandbox } from "../core/ports/sandbox.ts";
import { createGuard, type Guard } from "../http/guard.ts";
import type { Settings } from "../settings/index.ts";
import { commandEnvironment } from "./environment.ts";
import { bytesUsed } from "./folders.ts";
import { runProcess } from "./process.ts";
import { startProxy } from "./proxy.ts";
import { relayTo } from "./relay.ts";
import { type Limits, MB } from "./supervise.ts";
import { openWorkspace } from "./workspace.ts";

const PATH = "/usr/local/bin:/usr/bin:/bin";

/** Of /etc, only what programs, fonts and certificate checks need. */
const SHOWN = `alternatives ld.so.cache fonts matplotlibrc
  ssl/certs ssl/cert.pem ca-certificates pki/ca-trust pki/tls/certs pki/tls/cert.pem`.split(/\s+/);

/** Every option exists in bubblewrap 0.8, which Debian 12 ships. */
const WALLS = [
  "--unshare-all --unshare-user --disable-userns --die-with-parent --new-session --cap-drop ALL --hostname sandbox",
  `--clearenv --setenv PATH ${PATH}:/workspace/.local/bin --setenv HOME /workspace`,
  // NumPy takes a buffer for each core, which on a large machine passes the memory limit.
  "--setenv OPENBLAS_NUM_THREADS 1",
  ...Object.entries(commandEnvironment("/workspace")).map(([name, value]) => `--setenv ${name} ${value}`),
  "--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib --symlink usr/lib64 /lib64",
  ...SHOWN.map((path) => `--ro-bind-try /etc/${path} /etc/${path}`),
  `--proc /proc --dev /dev --size ${64 * MB} --tmpfs /dev/shm --remount-ro /dev --size ${64 * MB} --tmpfs /tmp`,
].flatMap((line) => line.split(" "));

// --data rather than --as, under which Node cannot start.
const LIMITS = ["prlimit", `--data=${512 * MB}`, "--nproc=128", `--fsize=${100 * MB}`, "--core=0", "--"];

interface Confinement extends Limits {
  bwrap: string;
  /** The arguments that put something at /workspace, and any others. */
  mounts: string[];
  prelude?: string;
}

function runConfined(command: string, { bwrap, mounts, prelude = "", ...limits }: Confinement): Promise<CommandResult> {
  const shell = ["bash", "--norc", "-c", `${prelude}\nexec bash -c -- "$1" </dev/null`, "bash", command];
  const args = [...WALLS, ...mounts, "--chdir", "/workspace", "--remount-ro", "/", ...LIMITS, ...shell];
  // --clearenv is not enough: bwrap's own environment can be read inside, in /proc/1/environ.
  return runProcess(bwrap, args, { cwd: "/", env: { PATH }, ...limits });
}

async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "threadwright-"));
  return use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function runOnline(command: string, confinement: Confinement, guard: Guard): Promise<CommandResult> {
  return inScratchFolder(async (folder) => {
    const socket = join(folder, "proxy");
    const proxy = await startProxy(socket, guard);
    const { mounts, prelude } = relayTo(socket);
    const online = { ...confinement, mounts: [...confinement.mounts, ...mounts], prelude };
    const result = await runConfined(command, online).finally(proxy.close);
    return { ...result, limits: [...result.limits, ...proxy.problems] };
  });
}

export function bubblewrapSandbox(settings: Settings, bwrap: string): Sandbox {
  const { ALLOW_PRIVATE_HOSTS, PIP_INDEX_URL } = settings;
  const guard = createGuard(ALLOW_PRIVATE_HOSTS);
  const indexGuard = PIP_INDEX_URL ? createGuard([...ALLOW_PRIVATE_HOSTS, new URL(PIP_INDEX_URL).origin]) : guard;
  return {
    isolated: true,
    network: (wanted) => (wanted ? "guarded" : "none"),
    async run(thread, command, { network, signal, download, seconds = settings.COMMAND_SECONDS }) {
      function confine(folder: string, ...more: string[]): Confinement {
        const quota = { megabytes: settings.WORKSPACE_MB, measure: () => bytesUsed(folder) };
        return { bwrap, mounts: ["--bind", folder, "/workspace", ...more], seconds, signal, quota };
      }
      async function inWorkspace(...more: string[]): Promise<CommandResult> {
        const confinement = confine(await openWorkspace(settings.DATA_DIR, thread), ...more);
        return network ? runOnline(command, confinement, guard) : runConfined(command, confinement);
      }
      if (!download) return inWorkspace();
      return inScratchFolder(async (folder) => {
        const fetched = await runOnline(download, confine(folder, "--setenv", "TMPDIR", "/workspace"), indexGuard);
        if (fetched.exitCode !== 0) return { ...fetched, stdout: "" };
        return inWorkspace("--ro-bind", folder, "/downloads", "--setenv", "DOWNLOADS", "/downloads");
      });
    },
  };
}

/** Runs a command behind the real walls. If that fails, says why and how to fix it. */
export async function bubblewrapProblem(bwrap: string): Promise<string | undefined> {
  if (process.platform !== "linux") return "bubblewrap needs Linux. Run the bot in Docker or WSL.";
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

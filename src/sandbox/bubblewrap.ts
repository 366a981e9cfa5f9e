import type { Settings } from "../config.ts";
import { messageOf } from "../core/errors.ts";
import type { CommandResult, Sandbox } from "../core/sandbox.ts";
import { runProcess } from "./process.ts";
import { openWorkspace } from "./workspace.ts";

const MB = 2 ** 20;
const PATH = "/usr/local/bin:/usr/bin:/bin";

/** Every option exists in bubblewrap 0.8, which Debian 12 ships. */
const WALLS = [
  "--unshare-all --unshare-user --disable-userns --die-with-parent --new-session --cap-drop ALL --hostname sandbox",
  `--clearenv --setenv PATH ${PATH} --setenv HOME /workspace --setenv LANG C.UTF-8`,
  "--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib --symlink usr/lib64 /lib64",
  "--ro-bind-try /etc/alternatives /etc/alternatives --ro-bind-try /etc/ld.so.cache /etc/ld.so.cache",
  `--proc /proc --dev /dev --size ${64 * MB} --tmpfs /dev/shm --remount-ro /dev --size ${64 * MB} --tmpfs /tmp`,
].flatMap((line) => line.split(" "));

// --data rather than --as, under which Node cannot start.
const LIMITS = ["prlimit", `--data=${512 * MB}`, "--nproc=128", `--fsize=${100 * MB}`, "--core=0", "--"];

interface Confinement {
  /** The arguments that put something at /workspace. */
  mount: string[];
  seconds: number;
  signal: AbortSignal;
}

function runConfined(bwrap: string, command: string, { mount, seconds, signal }: Confinement): Promise<CommandResult> {
  const shell = ["bash", "--norc", "-c", 'exec bash -c -- "$1" </dev/null', "bash", command];
  const args = [...WALLS, ...mount, "--chdir", "/workspace", "--remount-ro", "/", ...LIMITS, ...shell];
  // --clearenv is not enough: bwrap's own environment can be read inside, in /proc/1/environ.
  return runProcess(bwrap, args, { cwd: "/", env: { PATH }, seconds, signal });
}

export function bubblewrapSandbox(settings: Pick<Settings, "DATA_DIR" | "COMMAND_SECONDS">, bwrap: string): Sandbox {
  return {
    isolated: true,
    network: () => "none",
    async run(thread, command, { signal }) {
      const mount = ["--bind", await openWorkspace(settings.DATA_DIR, thread), "/workspace"];
      return runConfined(bwrap, command, { mount, seconds: settings.COMMAND_SECONDS, signal });
    },
  };
}

/** Runs a command behind the real walls. If that fails, says why and how to fix it. */
export async function bubblewrapProblem(bwrap: string): Promise<string | undefined> {
  if (process.platform !== "linux") return "bubblewrap needs Linux. Run the bot in Docker or WSL.";
  try {
    const probe = { mount: ["--dir", "/workspace"], seconds: 20, signal: new AbortController().signal };
    const { exitCode, stderr, limits } = await runConfined(bwrap, "true", probe);
    if (exitCode === 0) return undefined;
    const cause = stderr.trim() || limits.join(" ") || `exit code ${exitCode}`;
    return `bubblewrap does not work here (${cause}). It needs version 0.8 or later and user namespaces: see docs/tools.md.`;
  } catch (error) {
    return `bubblewrap could not be started (${messageOf(error)}). Install it: sudo apt install bubblewrap.`;
  }
}

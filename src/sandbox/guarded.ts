// What bubblewrap and containers share: no network but the guarded proxy, and downloads that cannot see the workspace.
import type { CommandResult, Sandbox } from "../core/ports/sandbox.ts";
import { createGuard, type Guard } from "../http/guard.ts";
import { httpClient } from "../http/index.ts";
import type { Settings } from "../settings/index.ts";
import { commandEnvironment } from "./environment.ts";
import { bytesUsed } from "./folders.ts";
import { createProxy, type GuardedProxy } from "./proxy.ts";
import type { Limits } from "./supervise.ts";
import { openWorkspace } from "./workspace.ts";

export const CAPS = { memoryMb: 512, fileMb: 100, tmpMb: 64, processes: 128 };

/** The port inside the sandbox that leads to the proxy. */
export const PROXY_PORT = 3128;

const PROXY_ENVIRONMENT = {
  ...Object.fromEntries(
    ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"].map((name) => [name, `http://127.0.0.1:${PROXY_PORT}`]),
  ),
  NODE_USE_ENV_PROXY: "1",
};

export interface Confinement extends Limits {
  /** The host's folder that the command sees at /workspace. */
  folder: string;
  /** The host's folder that the command may read at /downloads. */
  downloads?: string;
  env: Record<string, string>;
  proxy?: GuardedProxy;
}

export interface Walls {
  run(command: string, confinement: Confinement): Promise<CommandResult>;
  /** Lends an empty folder that `run` can mount. */
  inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T>;
}

export function guardedSandbox(settings: Settings, walls: Walls): Sandbox {
  const { ALLOW_PRIVATE_HOSTS, PIP_INDEX_URL } = settings;
  const usualGuard = createGuard(ALLOW_PRIVATE_HOSTS);
  const indexGuard = createGuard([...ALLOW_PRIVATE_HOSTS, ...(PIP_INDEX_URL ? [new URL(PIP_INDEX_URL).origin] : [])]);
  return {
    isolated: true,
    network: (wanted) => (wanted ? "guarded" : "none"),
    async run(thread, command, { network, signal, download, seconds = settings.COMMAND_SECONDS }) {
      async function confine(
        script: string,
        guard: Guard | undefined,
        place: Pick<Confinement, "folder" | "downloads" | "env">,
      ): Promise<CommandResult> {
        const proxy = guard && createProxy(httpClient(settings), guard);
        const quota = { megabytes: settings.WORKSPACE_MB, measure: () => bytesUsed(place.folder) };
        const env = {
          ...commandEnvironment("/workspace"),
          HOME: "/workspace",
          // NumPy takes a buffer for each core, which on a large machine passes the memory limit.
          OPENBLAS_NUM_THREADS: "1",
          ...(proxy && PROXY_ENVIRONMENT),
          ...place.env,
        };
        const result = await walls.run(script, { ...place, env, proxy, seconds, signal, quota }).finally(proxy?.close);
        return { ...result, limits: [...result.limits, ...(proxy?.problems ?? [])] };
      }

      const guard = network ? usualGuard : undefined;
      const folder = await openWorkspace(settings.DATA_DIR, thread);
      if (!download) return confine(command, guard, { folder, env: {} });
      return walls.inScratchFolder(async (downloads) => {
        const fetched = await confine(download, indexGuard, { folder: downloads, env: { TMPDIR: "/workspace" } });
        if (fetched.exitCode !== 0) return { ...fetched, stdout: "" };
        return confine(command, guard, { folder, downloads, env: { DOWNLOADS: "/downloads" } });
      });
    },
  };
}

import { homedir } from "node:os";
import { dirname } from "node:path";
import type { Sandbox } from "../core/ports/sandbox.ts";
import { proxyEnvironment, type Settings } from "../settings/index.ts";
import { commandEnvironment, withDownload } from "./environment.ts";
import { bytesUsed } from "./folders.ts";
import { runProcess } from "./process.ts";
import { openWorkspace } from "./workspace.ts";

const PATH = `${dirname(process.execPath)}:/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin`;

/** Stdin closes when the bot dies, even by kill -9. A watcher then ends the command's process group. */
const TIED_TO_BOT = 'exec 3<&0 </dev/null; (read -u 3; kill -KILL 0) &>/dev/null & exec bash -c -- "$1" 3<&-';

/** No walls: a command can do whatever the bot's user can. */
export function hostSandbox(settings: Settings): Sandbox {
  // A proxy's password is one of the bot's secrets, which a command could print.
  const proxies = Object.fromEntries(
    Object.entries(proxyEnvironment(settings)).filter(([, value]) => !value.includes("@")),
  );
  return {
    isolated: false,
    network: () => "open",
    async run(thread, command, { signal, download, seconds = settings.COMMAND_SECONDS }) {
      const workspace = await openWorkspace(settings.DATA_DIR, thread);
      const env = { PATH, HOME: homedir(), ...proxies, ...commandEnvironment(workspace) };
      const quota = { megabytes: settings.WORKSPACE_MB, measure: () => bytesUsed(workspace) };
      // Without --norc, bash takes a socket on stdin for a remote login and reads ~/.bashrc, where secrets often are.
      const args = ["--norc", "-c", TIED_TO_BOT, "bash", withDownload(command, download)];
      return runProcess("bash", args, { cwd: settings.SHELL_DIR ?? workspace, env, seconds, signal, quota });
    },
  };
}
